/* NATS users keep only a seed in their nkey file, but libnats wants its public key too. */
#pragma once

#include <stdbool.h>

#define NKEY_PUBLIC_SIZE 57

/* Returns false after it has reported a failure. */
bool nkey_public(const char *seed_file, char text[NKEY_PUBLIC_SIZE]);

/* The fuzzed code is compiled with a call before each of its loads. */
#pragma once

#include <stddef.h>

/* Sees this thread's loads of up to 8 bytes, unless it is NULL. */
extern _Thread_local void (*load_observer)(const void *address, size_t size);

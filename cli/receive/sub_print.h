/* The plain form of `sub`: writes messages out, and only then acknowledges them. */
#pragma once

#include "cli/arguments.h"
#include "cli/receive/receiver.h"

void sub_print(struct receiver *receiver, const struct arguments *arguments);

/* The plain form of `sub`: writes messages out, and only then acknowledges them. */
#ifndef CLI_SUB_PRINT_H
#define CLI_SUB_PRINT_H

#include "cli/arguments.h"
#include "cli/receiver.h"

void sub_print(struct receiver *receiver, const struct arguments *arguments);

#endif

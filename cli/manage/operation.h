/* Runs a command that is one call to the daemon. */
#pragma once

#include "cli/arguments.h"

struct operation {
    struct syntax syntax;
    bool starts_daemon;
    int (*call)(struct lanebus *bus, const struct arguments *arguments); /* as the library's do */
};

/* Returns an exit status. */
int operation_run(const struct operation *operation, int argc, char **argv);

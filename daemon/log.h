/* The daemon's log: one line to stderr for each event that an operator may care about. */
#pragma once

#include "shm/error.h"

#include <stdio.h>

#define log_line(format, ...) fprintf(stderr, "lanebusd: " format "\n", ##__VA_ARGS__)

#define daemon_out_of_memory() error_set(-ENOMEM, "the daemon is out of memory")

/* The daemon's log: one line to stderr for each event that an operator may care about. */
#pragma once

#include <stdio.h>

#define log_line(format, ...) fprintf(stderr, "lanebusd: " format "\n", ##__VA_ARGS__)

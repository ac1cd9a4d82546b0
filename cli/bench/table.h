/* The table of `lanebus bench`, which grows on stdout as the trials end. */
#pragma once

#include "cli/bench/trial.h"

/* Prints the row of the latest trial, and the headings that are due before it. */
void bench_table_extend(const struct trials *trials, const struct plan *plan);

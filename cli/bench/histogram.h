/* Draws the latencies on stdout: a column of bars for each trial, on one logarithmic scale. */
#ifndef CLI_BENCH_HISTOGRAM_H
#define CLI_BENCH_HISTOGRAM_H

#include "cli/bench/trial.h"

void histogram_print(const struct trials *trials);

#endif

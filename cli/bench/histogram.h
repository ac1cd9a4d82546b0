/* Draws the latencies on stdout: a column of bars for each trial, on one logarithmic scale. */
#pragma once

#include "cli/bench/trial.h"

void histogram_print(const struct trials *trials);

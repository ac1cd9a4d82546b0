/* Puts figures and the plan into words, for the table, the histogram and the plot. */
#pragma once

#include <stdio.h>

#include "cli/bench/plan.h"
#include "cli/units.h"

/* To three digits, as in "1.25 us" and "76.1 M". */
struct rounded rounded_latency(double ns);
struct rounded rounded_magnitude(double value);

/* Without decimals, as in "2 us". */
struct rounded rounded_bound(double ns);

/* As in "64-byte messages, 500ms per test, not pinned". */
void describe_plan(FILE *stream, const struct plan *plan);

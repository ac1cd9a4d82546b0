/* perf/series.h: a growing list of measurements, and its percentiles. */
#pragma once

#include <stddef.h>

/* Empty when zeroed. */
struct series {
    double *values;
    size_t count, capacity;
};

void series_add(struct series *series, double value);
void series_clear(struct series *series);

/* These sort the values, of which there must be at least one. Percent is from 0 to 100. */
double percentile(double *values, size_t count, double percent);
double series_percentile(struct series *series, double percent);

double percentile_of_sorted(const double *values, size_t count, double percent);

#include "perf/series.h"

#include <err.h>
#include <stdlib.h>

void series_add(struct series *series, double value)
{
    if (series->count == series->capacity) {
        series->capacity = series->capacity * 2 + 16;
        series->values = reallocarray(series->values, series->capacity, sizeof value);
        if (!series->values)
            err(EXIT_FAILURE, "cannot keep %zu measurements", series->capacity);
    }
    series->values[series->count++] = value;
}

void series_clear(struct series *series)
{
    free(series->values);
    *series = (struct series){ 0 };
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double percentile_of_sorted(const double *values, size_t count, double percent)
{
    double rank = percent / 100 * (double)(count - 1);
    size_t below = (size_t)rank;
    if (below + 1 == count)
        return values[below];
    return values[below] + (rank - (double)below) * (values[below + 1] - values[below]);
}

double percentile(double *values, size_t count, double percent)
{
    qsort(values, count, sizeof *values, compare);
    return percentile_of_sorted(values, count, percent);
}

double series_percentile(struct series *series, double percent)
{
    return percentile(series->values, series->count, percent);
}

/* perf/report/verdict.h: holds what a contest measured against a target. */
#pragma once

#include "perf/contest.h"

extern const char *const placement_names[PLACEMENTS];

struct verdict {
    double value;     /* in the terms of the target's limit; NAN if a run is lacking */
    double margin;    /* how many times better than the limit: 1 or more is met */
    const char *part; /* that it is about, if the workload has parts */
};

struct verdict verdict_on(struct contest *contest, const struct target *target,
                          enum placement placement);

static inline const char *verdict_word(struct verdict verdict)
{
    return verdict.margin >= 1 ? "met" : "MISSED";
}

static inline const char *target_relation(const struct target *target)
{
    return target->bound == SPEED_AT_LEAST ? ">=" : "<=";
}

/* How many times as fast `figure` is as `other`. */
double speed_ratio(const struct workload *workload, double figure, double other);

/* For three significant digits. */
static inline int decimals_for(double value)
{
    return (value < 100) + (value < 10) + (value < 1) + (value > 0 && value < 0.1) +
           (value > 0 && value < 0.01);
}

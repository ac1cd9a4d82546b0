/* perf/contest.h: runs the entrants of one row in turn, round after round, so that a slow spell of
 * the machine falls on them all. */
#pragma once

#include "perf/options.h"
#include "perf/placement.h"
#include "perf/run.h"

struct score {
    const struct entrant *entrant;
    const char *excuse;                /* why it does not run, or NULL */
    unsigned dropped;                  /* runs during which the placement changed */
    struct series figures[PLACEMENTS]; /* one for each run */
    struct series samples[PLACEMENTS]; /* of all those runs together */
    struct series parts[MAX_PARTS];    /* one of each for each run, if the workload has parts */
};

struct contest {
    const struct row *row;
    struct shape shape; /* the row's, with the options applied */
    bool failed;
    size_t score_count;
    struct score scores[MAX_ENTRANTS];
};

void contest_hold(struct contest *contest, const struct row *row, const struct options *options);
void contest_clear(struct contest *contest);

static inline bool score_has_figures(const struct score *score, enum placement placement)
{
    return !score->excuse && score->figures[placement].count > 0;
}

/* NULL, and NAN, if the entrant has no run in this placement. */
struct score *contest_score(struct contest *contest, const struct entrant *entrant,
                            enum placement placement);
double contest_median(struct contest *contest, const struct entrant *entrant,
                      enum placement placement);

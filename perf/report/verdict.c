#include "perf/report/verdict.h"

#include <math.h>

#include "perf/workload.h"

const char *const placement_names[PLACEMENTS] = { "shared cache", "separate caches",
                                                  "either placement" };

double speed_ratio(const struct workload *workload, double figure, double other)
{
    return workload->is_rate ? figure / other : other / figure;
}

static struct verdict steepest_growth(const char *const *parts, struct score *from,
                                      struct score *to)
{
    struct verdict steepest = { .value = NAN };
    for (size_t i = 0; from && to && parts[i]; i++) {
        double before = series_percentile(&from->parts[i], 50);
        double growth = series_percentile(&to->parts[i], 50) / before;
        if (before > 0 && !(growth <= steepest.value))
            steepest = (struct verdict){ .value = growth, .part = parts[i] };
    }
    return steepest;
}

struct verdict verdict_on(struct contest *contest, const struct target *target,
                          enum placement placement)
{
    const struct workload *workload = contest->row->workload;
    bool at_least = target->bound == SPEED_AT_LEAST;
    struct verdict verdict = { .value = contest_median(contest, target->subject, placement) };
    if (workload->parts) {
        verdict =
            steepest_growth(workload->parts, contest_score(contest, target->reference, placement),
                            contest_score(contest, target->subject, placement));
    } else if (target->reference) {
        double speed = speed_ratio(workload, verdict.value,
                                   contest_median(contest, target->reference, placement));
        verdict.value = at_least ? speed : 1 / speed;
    }
    verdict.margin = at_least ? verdict.value / target->limit : target->limit / verdict.value;
    return verdict;
}

#include "cli/bench/words.h"

#include "perf/cpus.h"
#include "shm/quantity.h"

#define STEPS 4

static const char *const units_of_time[STEPS] = { "ns", "us", "ms", "s" };

static struct rounded in_units(double value, const char *const units[STEPS], bool is_round)
{
    int step = 0;
    for (; step < STEPS - 1 && value >= 999.5; step++)
        value /= 1000;
    struct rounded rounded;
    int decimals = is_round || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(rounded.text, sizeof rounded.text, "%.*f %s", decimals, value, units[step]);
    return rounded;
}

struct rounded rounded_latency(double ns)
{
    return in_units(ns, units_of_time, false);
}

struct rounded rounded_bound(double ns)
{
    return in_units(ns, units_of_time, true);
}

struct rounded rounded_magnitude(double value)
{
    return in_units(value, (const char *[]){ "", "k", "M", "G" }, false);
}

void describe_plan(FILE *stream, const struct plan *plan)
{
    char duration[32];
    quantity_format(plan->duration_ns, units_of_ns, duration, sizeof duration);
    fprintf(stream, "%zu-byte messages, %s per test, ", plan->size, duration);
    if (cpus_count() == 1)
        fputs("both ends on one CPU", stream);
    else if (plan->pinned)
        fprintf(stream, "from CPU %u to CPU %u", plan->producer_cpu, plan->consumer_cpu);
    else
        fputs("not pinned", stream);
}

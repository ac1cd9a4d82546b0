#include "perf/report.h"

#include <math.h>
#include <stdio.h>

#include "perf/clock.h"
#include "perf/cpus.h"
#include "perf/memory.h"
#include "perf/workload.h"

static const char *const placement_names[PLACEMENTS] = { "shared cache", "separate caches",
                                                         "either placement" };

struct column {
    const char *title;
    double percent;
};

static const struct column figure_columns[] = { { "median", 50 }, { "low", 0 }, { "high", 100 } };
static const struct column sample_columns[] = {
    { "p50", 50 }, { "p99", 99 }, { "p99.9", 99.9 }, { "max", 100 }
};

void report_method(const struct options *options)
{
    printf("CPUs: %u. Interleaved rounds: %u, each run %g ms after %g ms of warm-up.\n"
           "Median, low and high are over the runs; percentiles are over all their samples.\n"
           "A run is dropped if its CPUs moved between a shared cache and separate ones.\n",
           cpus_count(), options->rounds, (double)options->duration_ns / MILLISECOND,
           (double)options->warm_up_ns / MILLISECOND);
}

static void print_titles(const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf(" %8s", columns[i].title);
}

static int decimals_for(double value)
{
    return (value < 100) + (value < 10) + (value < 1);
}

static void print_values(struct series *series, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = series_percentile(series, columns[i].percent);
        printf(" %8.*f", decimals_for(value), value);
    }
}

static bool has_figures(const struct score *score, enum placement placement)
{
    return !score->excuse && score->figures[placement].count > 0;
}

static void print_heading(const struct score *first, enum placement placement)
{
    printf("  %-20s runs", placement_names[placement]);
    print_titles(figure_columns, COUNT_OF(figure_columns));
    if (first->samples[placement].count > 0)
        print_titles(sample_columns, COUNT_OF(sample_columns));
    putchar('\n');
}

static void print_score(struct score *score, enum placement placement)
{
    printf("    %-18s %4zu", score->entrant->name, score->figures[placement].count);
    print_values(&score->figures[placement], figure_columns, COUNT_OF(figure_columns));
    if (score->samples[placement].count > 0)
        print_values(&score->samples[placement], sample_columns, COUNT_OF(sample_columns));
    putchar('\n');
}

/* NAN if the entrant has no run in this placement. */
static double median_of(struct contest *contest, const struct entrant *entrant,
                        enum placement placement)
{
    for (size_t i = 0; i < contest->score_count; i++)
        if (contest->scores[i].entrant == entrant && has_figures(&contest->scores[i], placement))
            return series_percentile(&contest->scores[i].figures[placement], 50);
    return NAN;
}

static void print_target(struct contest *contest, const struct target *target,
                         enum placement placement)
{
    const struct workload *workload = contest->row->workload;
    bool at_least = target->bound == SPEED_AT_LEAST;
    double value = median_of(contest, target->subject, placement);
    if (isnan(value))
        return;

    printf("    => %s: ", target->subject->name);
    if (target->reference) {
        double reference = median_of(contest, target->reference, placement);
        if (isnan(reference)) {
            printf("no run of %s to compare with\n", target->reference->name);
            return;
        }
        value = at_least == workload->is_rate ? value / reference : reference / value;
        printf("%.2f x the %s of %s", value, at_least ? "speed" : "time", target->reference->name);
    } else {
        printf("%.*f %s", decimals_for(value), value, workload->unit);
    }
    if (target->limit > 0) {
        bool met = at_least ? value >= target->limit : value <= target->limit;
        printf("; target %s %g: %s", at_least ? ">=" : "<=", target->limit, met ? "met" : "MISSED");
    }
    putchar('\n');
}

static void print_placement(struct contest *contest, enum placement placement)
{
    unsigned printed = 0;
    for (size_t i = 0; i < contest->score_count; i++) {
        if (!has_figures(&contest->scores[i], placement))
            continue;
        if (printed++ == 0)
            print_heading(&contest->scores[i], placement);
        print_score(&contest->scores[i], placement);
    }
    for (const struct target *target = contest->row->targets; target->subject; target++)
        print_target(contest, target, placement);
}

static void print_growth(struct score *from, struct score *to, const char *const *names)
{
    printf("\n    %-23s", "=> growth");
    for (size_t i = 0; names[i]; i++) {
        double before = series_percentile(&from->parts[i], 50);
        if (before > 0)
            printf(" %6.1f x", series_percentile(&to->parts[i], 50) / before);
        else
            printf(" %8s", "-");
    }
}

/* Medians, and how much each has grown from the entrant before. */
static void print_parts(struct contest *contest, const char *const *names)
{
    printf("  %-20s runs", placement_names[PLACEMENT_EITHER]);
    for (const char *const *name = names; *name; name++)
        printf(" %8s", *name);
    struct score *previous = NULL;
    for (struct score *score = contest->scores; score < contest->scores + contest->score_count;
         score++) {
        if (!has_figures(score, PLACEMENT_EITHER))
            continue;
        printf("\n    %-18s %4zu", score->entrant->name, score->parts[0].count);
        for (size_t i = 0; names[i]; i++)
            print_values(&score->parts[i], figure_columns, 1);
        if (previous)
            print_growth(previous, score, names);
        previous = score;
    }
    putchar('\n');
}

void report_contest(struct contest *contest)
{
    const struct row *row = contest->row;
    printf("\n[%s] %s", row->name, row->title);
    if (contest->shape.size)
        printf(", %zu B", contest->shape.size);
    if (contest->shape.multitude)
        printf(", %u and a tenth of that", contest->shape.multitude);
    printf(" (%s)\n", row->workload->unit);

    if (row->workload->parts)
        print_parts(contest, row->workload->parts);
    else
        for (enum placement placement = 0; placement < PLACEMENTS; placement++)
            print_placement(contest, placement);

    unsigned dropped = 0;
    for (size_t i = 0; i < contest->score_count; i++) {
        const struct score *score = &contest->scores[i];
        dropped += score->dropped;
        if (score->excuse)
            printf("  %s: %s\n", score->entrant->name, score->excuse);
    }
    if (dropped > 0)
        printf("  runs dropped: %u\n", dropped);
    if (row->note)
        printf("  %s\n", row->note);
    fflush(stdout);
}

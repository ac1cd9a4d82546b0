/* perf/report/table.c: prints each row with all its figures. */
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "perf/clock.h"
#include "perf/cpus.h"
#include "perf/memory.h"
#include "perf/report/report.h"
#include "perf/report/verdict.h"
#include "perf/workload.h"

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

static void print_values(struct series *series, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double value = series_percentile(series, columns[i].percent);
        printf(" %8.*f", decimals_for(value), value);
    }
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

static void print_target(struct contest *contest, const struct target *target,
                         enum placement placement)
{
    if (!contest_score(contest, target->subject, placement))
        return;
    struct verdict verdict = verdict_on(contest, target, placement);
    printf("    => %s: ", target->subject->name);
    if (isnan(verdict.value)) {
        printf("no run of %s to compare with\n", target->reference->name);
        return;
    }
    if (target->reference)
        printf("%.2f x the %s of %s", verdict.value,
               target->bound == SPEED_AT_LEAST ? "speed" : "time", target->reference->name);
    else
        printf("%.*f %s", decimals_for(verdict.value), verdict.value, contest->row->workload->unit);
    if (target->limit > 0)
        printf("; target %s %g: %s", target_relation(target), target->limit, verdict_word(verdict));
    putchar('\n');
}

static void print_placement(struct contest *contest, enum placement placement)
{
    unsigned printed = 0;
    for (size_t i = 0; i < contest->score_count; i++) {
        if (!score_has_figures(&contest->scores[i], placement))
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

/* Medians with their spread, and how much each has grown from the entrant before. */
static void print_parts(struct contest *contest, const char *const *names)
{
    printf("  %-20s runs", placement_names[PLACEMENT_EITHER]);
    for (const char *const *name = names; *name; name++)
        printf(" %8s", *name);
    struct score *previous = NULL;
    for (struct score *score = contest->scores; score < contest->scores + contest->score_count;
         score++) {
        if (!score_has_figures(score, PLACEMENT_EITHER))
            continue;
        for (size_t line = 0; line < COUNT_OF(figure_columns); line++) {
            if (line == 0)
                printf("\n    %-18s %4zu", score->entrant->name, score->parts[0].count);
            else
                printf("\n      %-21s", figure_columns[line].title);
            for (size_t i = 0; names[i]; i++)
                print_values(&score->parts[i], &figure_columns[line], 1);
        }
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
    if (contest->shape.producers != MAX(row->shape.producers, 1) ||
        contest->shape.consumers != MAX(row->shape.consumers, 1))
        printf(", but with %u to %u", contest->shape.producers, contest->shape.consumers);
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

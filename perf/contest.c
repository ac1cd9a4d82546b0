#include "perf/contest.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "perf/transport.h"
#include "perf/workload.h"

static struct run plan_run(const struct contest *contest, const struct entrant *entrant,
                           const struct options *options)
{
    struct run run = {
        .workload = contest->row->workload,
        .transport = entrant->transport,
        .shape = contest->shape,
        .warm_up_ns = options->warm_up_ns,
        .duration_ns = options->duration_ns * (1 + contest->row->extra_length),
        .python = options->python,
    };
    if (entrant->vary)
        entrant->vary(&run.shape);
    return run;
}

/* NULL if nothing is in its way. */
static const char *obstacle_to(const struct run *run)
{
    const struct shape *shape = &run->shape;
    unsigned topologies = run->transport->topologies & run->workload->topologies;
    /* Their checks have no room for a second source. */
    if (shape_loses_messages(shape) || shape->all_lanes)
        topologies &= FAN_OUT;
    if (shape_topology(shape) & ~topologies)
        return "not measured with this many producers and consumers";
    if (run->transport->max_size && shape->size > run->transport->max_size)
        return "not measured at this size";
    if (run->workload->needs_python && !run->python)
        return "absent: see --python";
    return NULL;
}

static void record(struct score *score, const struct workload *workload,
                   const struct result *result)
{
    enum placement placement = placement_of(result->probe_before_ns);
    if (workload->ignores_placement) {
        placement = PLACEMENT_EITHER;
    } else if (placement != placement_of(result->probe_after_ns)) {
        score->dropped++;
        return;
    }
    series_add(&score->figures[placement], result->figure);
    for (size_t i = 0; workload->parts && workload->parts[i]; i++)
        series_add(&score->parts[i], result->parts[i]);
    for (size_t i = 0; i < result->samples.count; i++)
        series_add(&score->samples[placement], result->samples.values[i]);
}

static void take_turn(struct contest *contest, struct score *score, const struct options *options)
{
    const char *row = contest->row->name, *entrant = score->entrant->name;
    struct run run = plan_run(contest, score->entrant, options);
    score->excuse = obstacle_to(&run);
    if (score->excuse)
        return;

    struct result result;
    switch (run_once(&run, &result)) {
    case RUN_DONE:
        record(score, run.workload, &result);
        if (options->verbose)
            fprintf(stderr, "%s, %s: %.6g; cache line %.0f ns before, %.0f ns after\n", row,
                    entrant, result.figure, result.probe_before_ns, result.probe_after_ns);
        break;
    case RUN_UNAVAILABLE:
        score->excuse = "unavailable: another of its daemons runs on this host";
        break;
    case RUN_NO_DISK:
        score->excuse = "unavailable: set TMPDIR to a folder on a disk";
        break;
    case RUN_FAILED:
        warnx("%s failed in row %s", entrant, row);
        score->excuse = "FAILED";
        contest->failed = true;
        break;
    }
    series_clear(&result.samples);
}

void contest_hold(struct contest *contest, const struct row *row, const struct options *options)
{
    *contest = (struct contest){ .row = row, .shape = row->shape };
    contest->shape.producers =
        options->producers ? options->producers : MAX(row->shape.producers, 1);
    contest->shape.consumers =
        options->consumers ? options->consumers : MAX(row->shape.consumers, 1);
    if (options->size && row->shape.size)
        contest->shape.size = options->size;
    contest->shape.multitude = howmany(row->shape.multitude, options->shrink);
    contest->shape.megabytes = howmany(row->shape.megabytes, options->shrink);

    for (const struct entrant *const *entrant = row->entrants; *entrant; entrant++)
        if (options_select_entrant(options, *entrant))
            contest->scores[contest->score_count++] = (struct score){
                .entrant = *entrant,
                .excuse = (*entrant)->transport ? NULL : "absent",
            };

    unsigned rounds = row->max_rounds ? MIN(row->max_rounds, options->rounds) : options->rounds;
    for (unsigned round = 0; round < rounds; round++)
        for (size_t i = 0; i < contest->score_count; i++)
            if (!contest->scores[i].excuse)
                take_turn(contest, &contest->scores[i], options);
}

struct score *contest_score(struct contest *contest, const struct entrant *entrant,
                            enum placement placement)
{
    for (struct score *score = contest->scores; score < contest->scores + contest->score_count;
         score++)
        if (score->entrant == entrant && score_has_figures(score, placement))
            return score;
    return NULL;
}

double contest_median(struct contest *contest, const struct entrant *entrant,
                      enum placement placement)
{
    struct score *score = contest_score(contest, entrant, placement);
    return score ? series_percentile(&score->figures[placement], 50) : NAN;
}

void contest_clear(struct contest *contest)
{
    for (size_t i = 0; i < contest->score_count; i++) {
        for (int part = 0; part < MAX_PARTS; part++)
            series_clear(&contest->scores[i].parts[part]);
        for (int placement = 0; placement < PLACEMENTS; placement++) {
            series_clear(&contest->scores[i].figures[placement]);
            series_clear(&contest->scores[i].samples[placement]);
        }
    }
}

#include "cli/bench/trial.h"

#include <sys/param.h>

#include "cli/report.h"
#include "perf/clock.h"
#include "perf/transport.h"
#include "perf/workload.h"

/* Enough for a stream to touch a whole lap of fresh pages. */
#define WARM_UP (100 * MILLISECOND)

const char *const carrier_names[CARRIERS] = { "lanebus", "socket" };

const struct mark marks[MARKS] = {
    { "p50", 50 }, { "p90", 90 }, { "p99", 99 }, { "p99.9", 99.9 }, { "max", 100 },
};

bool trial_run(struct trial *trial, const struct plan *plan)
{
    static const enum waiting waiting[TESTS] = { WAIT_POLL, WAIT_BLOCK, WAIT_BEST };
    bool is_latency = trial->test != TEST_THROUGHPUT;
    const struct run run = {
        .workload = is_latency ? &latency_workload : &stream_workload,
        .transport = trial->carrier == CARRIER_LANEBUS ? &lanebus_transport : &socket_transport,
        .shape = { .size = plan->size,
                   .producers = 1,
                   .consumers = 1,
                   .waiting = waiting[trial->test],
                   .never_spin = trial->test == TEST_SLEEPING,
                   .period_ns = SECOND / (int64_t)plan->rate },
        .warm_up_ns = MIN(WARM_UP, plan->duration_ns),
        .duration_ns = plan->duration_ns,
        .unpinned = !plan->pinned,
    };
    if (plan->pinned)
        cpus_choose(plan->producer_cpu, plan->consumer_cpu);
    if (run_once(&run, &trial->result) != RUN_DONE) {
        report("the %s test failed for %s", test_names[trial->test], carrier_names[trial->carrier]);
        return false;
    }
    size_t scheduled = (size_t)(run.duration_ns / run.shape.period_ns);
    trial->fell_behind = is_latency && trial->result.samples.count < scheduled;
    return true;
}

double trial_latency_ns(const struct trial *trial, double percent)
{
    const struct series *samples = &trial->result.samples;
    return percentile_of_sorted(samples->values, samples->count, percent);
}

double trial_messages_per_second(const struct trial *trial)
{
    return trial->result.figure * 1e6;
}

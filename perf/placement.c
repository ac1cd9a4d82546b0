#include "perf/placement.h"

#include "perf/clock.h"
#include "perf/cpus.h"
#include "perf/series.h"

#define SHARED_BELOW_NS 250

/* The median of short batches, so that a preemption does not pass for distance. */
#define BATCHES         21
#define TRIPS_PER_BATCH 100

static void pass_turn(struct probe *probe, unsigned turn)
{
    atomic_store_explicit(&probe->turn, turn, memory_order_relaxed);
}

static void await_turn(struct probe *probe, unsigned turn)
{
    while (atomic_load_explicit(&probe->turn, memory_order_relaxed) != turn)
        continue;
}

double probe_lead(struct probe *probe)
{
    double trips[BATCHES];
    if (cpus_count() == 1)
        return 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t start = clock_now();
        for (int i = 0; i < TRIPS_PER_BATCH; i++) {
            pass_turn(probe, 1);
            await_turn(probe, 0);
        }
        trips[batch] = (double)(clock_now() - start) / TRIPS_PER_BATCH;
    }
    return percentile(trips, BATCHES, 50);
}

void probe_follow(struct probe *probe)
{
    if (cpus_count() == 1)
        return;
    for (int i = 0; i < BATCHES * TRIPS_PER_BATCH; i++) {
        await_turn(probe, 1);
        pass_turn(probe, 0);
    }
}

enum placement placement_of(double round_trip_ns)
{
    return round_trip_ns < SHARED_BELOW_NS ? PLACEMENT_SHARED : PLACEMENT_SEPARATE;
}

/* perf/placement.h: finds out whether two CPUs share a cache, by timing one line between them.
 * A virtual machine's host moves its CPUs at will, and that changes figures up to fourfold. */
#pragma once

#include <stdatomic.h>

enum placement { PLACEMENT_SHARED, PLACEMENT_SEPARATE, PLACEMENT_EITHER, PLACEMENTS };

/* In memory that both processes share; zeroed at first. */
struct probe {
    _Alignas(128) atomic_uint turn;
};

/* Two pinned processes call these at the same time. The first returns the round trip in ns. */
double probe_lead(struct probe *probe);
void probe_follow(struct probe *probe);

enum placement placement_of(double round_trip_ns);

/* perf/workload.h: what the producers and consumers of a run do, on any transport. */
#pragma once

#include <stdbool.h>

struct player;

struct workload {
    const char *unit;
    const char *const *parts; /* if it gives several figures: their names, up to a NULL */
    bool is_rate;             /* else the figure is a time, and lower is better */
    bool replies; /* a second link runs from the only consumer back to the only producer */
    bool ignores_placement; /* its runs are too long for the CPUs to stay where they are */
    bool crashes_daemon;    /* and runs a second one itself */
    bool needs_python;
    unsigned topologies;
    void (*produce)(struct player *player);
    void (*consume)(struct player *player);
};

extern const struct workload stream_workload, round_trip_workload, latency_workload, queue_workload;
extern const struct workload send_cost_workload, spread_workload, idle_workload;
extern const struct workload open_sender_workload, open_receiver_workload;
extern const struct workload close_sender_workload, close_receiver_workload;
extern const struct workload record_workload, replay_workload, python_workload;
extern const struct workload channel_memory_workload, daemon_memory_workload, library_size_workload;
extern const struct workload durable_send_workload, recovery_workload, scale_workload;

/* perf/run.h: one measurement: a workload on a transport, with fresh processes and daemon. */
#pragma once

#include "perf/series.h"
#include "perf/shape.h"

struct run {
    const struct workload *workload;
    const struct transport *transport;
    struct shape shape;
    int64_t warm_up_ns, duration_ns;
    const char *python; /* the command that runs perf/python.py, or NULL */
    bool unpinned;      /* the scheduler places the players, and their placement is not probed */
};

#define MAX_PARTS 8

struct result {
    double parts[MAX_PARTS]; /* instead of the figure, if the workload names them */
    double figure;         /* in the workload's unit; the median of the samples, if there are any */
    struct series samples; /* sorted; the caller clears it */
    double probe_before_ns, probe_after_ns;
};

enum run_status {
    RUN_DONE,
    RUN_FAILED,      /* stderr says why */
    RUN_UNAVAILABLE, /* the transport's daemon cannot run beside one that the host has already */
    RUN_NO_DISK,     /* it persists, and no folder for temporary files is on a disk */
};

/* Leaves nothing behind. A request to terminate ends the process, once that is so. */
enum run_status run_once(const struct run *run, struct result *result);

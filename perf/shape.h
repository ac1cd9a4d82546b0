/* perf/shape.h: describes the traffic of one run. */
#ifndef PERF_SHAPE_H
#define PERF_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PRODUCERS 32
#define MAX_CONSUMERS 256

enum waiting {
    WAIT_BEST,  /* whatever gives the transport its highest rate */
    WAIT_POLL,  /* never sleep */
    WAIT_BLOCK, /* the transport's blocking receive */
};

struct shape {
    size_t size;
    unsigned producers, consumers; /* every consumer gets every message */
    enum waiting waiting;
    bool any_order;    /* the messages of different producers need no common order */
    bool header_only;  /* write and read only the head of each payload */
    int64_t period_ns; /* between sends, for a workload that keeps a schedule */

    /* These ask for features that only lanebus has. */
    bool batch;       /* use the batch calls */
    bool all_lanes;   /* take the priorities in turn */
    bool urgent;      /* send at the highest priority */
    unsigned backlog; /* ordinary messages that wait, unread, behind the urgent ones */
    bool overflow;    /* nobody reads until the end, and the full channel drops its oldest */
};

#endif

/* perf/shape.h: describes the traffic of one run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PRODUCERS 32
#define MAX_CONSUMERS 256

#define TRANSACTION_LENGTH 10

enum waiting {
    WAIT_BEST,       /* whatever gives the transport its highest rate */
    WAIT_POLL,       /* never sleep */
    WAIT_BLOCK,      /* the transport's blocking receive */
    WAIT_DESCRIPTOR, /* in poll(), as an event loop does */
};

enum multiplied { MANY_CHANNELS, MANY_PRODUCERS, MANY_CONSUMERS, MANY_MESSAGES };

/* How messages lie in a pipe. JSON is only written: what feeds it reads lines. */
enum piping { PIPE_LINES, PIPE_NETSTRINGS, PIPE_JSON };

/* Bits, for what a transport or a workload can do beyond one producer and one consumer. */
enum topology { FAN_IN = 1, FAN_OUT = 2, MESH = 4, ANY_TOPOLOGY = FAN_IN | FAN_OUT | MESH };

struct shape {
    size_t size;
    unsigned producers, consumers;
    bool queue; /* the consumers divide the messages; else each gets them all */
    enum waiting waiting;
    bool any_order;    /* the messages of different producers need no common order */
    bool header_only;  /* write and read only the head of each payload */
    int64_t period_ns; /* between sends, for a workload that keeps a schedule */
    unsigned burst;    /* messages that a workload sends at a time; 0 leaves it to the size */
    bool persistent;   /* a transport's send returns only when its messages are on disk */
    bool overwrite;    /* the synced file writes into space that it has written before */
    enum piping piping;
    unsigned megabytes; /* of payload, for a workload that moves a fixed amount */
    bool reads_clock;   /* the bare ring reads the coarse clock for each message, as lanebus does */
    bool pyzmq;         /* Python uses that instead of lanebus */

    /* These ask for features that only lanebus has. */
    bool batch;        /* use the batch calls */
    bool untimed;      /* with the hint that messages need no time */
    bool all_lanes;    /* take the priorities in turn */
    bool urgent;       /* send at the highest priority */
    unsigned backlog;  /* ordinary messages that wait, unread, behind the urgent ones */
    bool overflow;     /* nobody reads until the end, and the full channel drops its oldest */
    bool lossy;        /* the consumer skips what it cannot keep up with */
    bool properties;   /* each message has two */
    bool confirm;      /* the consumer acknowledges each message */
    bool unbound;      /* each send names the channel */
    bool direct_wake;  /* the producer wakes every sleeper itself */
    bool never_spin;   /* a blocking receive sleeps at once */
    bool pipelined;    /* persistent sends do not wait, and a flush ends the burst */
    bool transacted;   /* sends are grouped by TRANSACTION_LENGTH */
    unsigned channels; /* behind a set */
    enum multiplied multiplied;
    unsigned multitude; /* how many of those */

    /* Settings of a lanebus channel; 0 for the default. */
    unsigned sender_threads, max_messages, ttl_ms;
    int64_t max_bytes;
};

/* 0 for one producer and one consumer. */
static inline unsigned shape_topology(const struct shape *shape)
{
    if (shape->producers > 1)
        return shape->consumers > 1 ? MESH : FAN_IN;
    return shape->consumers > 1 ? FAN_OUT : 0;
}

/* How many messages make its `megabytes`. */
static inline size_t shape_message_count(const struct shape *shape)
{
    return ((size_t)shape->megabytes * 1000000 + shape->size - 1) / shape->size;
}

static inline bool shape_loses_messages(const struct shape *shape)
{
    return shape->overflow || shape->lossy;
}

static inline bool receive_may_block(enum waiting waiting)
{
    return waiting == WAIT_BEST || waiting == WAIT_BLOCK;
}

/* Traffic on a queue and on a topic's named subscription, with a diary of what the clients had been
 * told at each moment of a trace. */
#pragma once

#include "tests/disk/tracing.h"

#define NOT_YET SIZE_MAX

enum { ON_QUEUE, ON_TOPIC, CHANNELS };
enum { DIARY_SIZE = 128 };

struct source {
    const char *channel, *subscription;
};
extern const struct source SOURCES[CHANNELS];

/* A message. Its payload is its index in the diary, in one byte, and then payload_fill()'s. */
struct entry {
    int channel, priority;
    size_t size;
    bool has_property;                      /* "index", with that value */
    unsigned transaction;                   /* 0 for none */
    int64_t earliest_expiry, latest_expiry; /* on CLOCK_BOOTTIME; INT64_MAX without a TTL */

    /* Moments. An acknowledgement is settled once it must be on disk. */
    size_t sent, confirmed, acknowledged, settled;
};

struct diary {
    size_t opened[CHANNELS]; /* the moment from which it and its subscription must exist */
    size_t count;
    struct entry entries[DIARY_SIZE];
};

/* Needs the daemon of tracing_begin(), and ends with none. */
void workload_run(struct fixture *fixture, const struct trace *trace, uint64_t seed,
                  struct diary *diary);

struct lanebus_consumer *open_source(struct lanebus *bus, int channel);

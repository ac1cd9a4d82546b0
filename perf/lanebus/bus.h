/* perf/lanebus/bus.h: a run's private bus, and opens on it, for all the adapters in this folder.
 * They use the public calls, and every setting is the default unless the shape asks for another. */
#pragma once

#include <err.h>
#include <lanebus.h>
#include <stdlib.h>

#include "perf/transport.h"

/* The most messages in one batch call. */
#define BATCH_LENGTH 64

/* As in struct transport. */
pid_t bus_start(const char *directory, const struct shape *shape);
void bus_attach(const char *directory);
void bus_detach(void);
bool bus_remove_memory(const char *directory);

/* What a bus has in /dev/shm. */
struct bus_footprint {
    size_t objects;
    int64_t bytes;
};

struct bus_footprint bus_memory(const char *directory);

/* With a NULL `channel` the producer is unbound. */
struct lanebus_producer *bus_open_producer(const struct shape *shape, const char *channel);
struct lanebus_consumer *bus_open_consumer(const struct shape *shape, const char *channel,
                                           void *context);
struct lanebus_set *bus_open_set(void);

/* A send that stored nothing is a failure here too. */
static inline void bus_check(int result, const char *call)
{
    if (__builtin_expect(result != 0, 0))
        errx(EXIT_FAILURE, "lanebus: %s returned %d: %s", call, result, lanebus_last_error());
}

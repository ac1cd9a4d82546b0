/* A producer that names a channel in each send. It keeps a route, which is a bound producer, to
 * each of the latest. */
#pragma once

#include "libclient/producer.h"
#include "libclient/properties.h"

#define ROUTES 64

struct unbound {
    struct resource resource;
    struct lanebus *bus;
    struct lanebus_producer *handle;
    size_t count;
    int unflushed;                           /* why a route that was dropped could not be flushed */
    struct lanebus_producer *routes[ROUTES]; /* the latest first */
    struct lanebus_properties scratch;       /* for replies */
};

int unbound_open(struct lanebus *bus, struct lanebus_producer **out);
void unbound_close(struct unbound *unbound);
int unbound_flush(struct unbound *unbound, int64_t timeout_ns);

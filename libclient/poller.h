/* The descriptor that a user polls: a socket that wakers send datagrams to (shm/doorbell.h). */
#pragma once

#include "libclient/bus.h"

/* Of a datagram that only makes the descriptor readable. */
#define NO_COOKIE UINT32_MAX

struct poller {
    struct resource resource;
    struct lanebus *bus;
    uint64_t doorbell;
    int fd;
    bool is_rung, peeks_past_ring; /* by its owner, since the last drain */
};

/* The caller owns it. */
int poller_open(struct lanebus *bus, struct poller **out);
void poller_close(struct poller **poller);

/* Safe in a signal handler. */
void poller_wake(const struct poller *poller);

/* Makes it readable until the next drain. */
void poller_ring(struct poller *poller);

/* Whether a drain would take nothing but that. If not, the caller drains it. */
bool poller_has_only_its_ring(struct poller *poller);

/* Empties it, and returns how many datagrams that took. `on_cookie` may be NULL. */
size_t poller_drain(struct poller *poller, void (*on_cookie)(void *context, uint32_t cookie),
                    void *context);

/* No datagram is dropped while fewer than this many wait. It loses those that waited, and leaves
 * the poller full. */
size_t poller_measure_capacity(struct poller *poller);

/* Turns a message from NATS into one on the bus. */
#pragma once

#include "cli/bridge/link.h"

struct arrival {
    natsMsg *message;
    char origin[BRIDGE_WORD_MAX + 1]; /* the bus that it left; empty if it came from none */
    uint64_t number;                  /* among what that bus sent through core NATS, or 0 */
    const char *id;                   /* may be NULL */
    bool maybe_repeat;
    bool has_headers;
    bool has_rubbish;
    int priority;      /* -1 for the channel's */
    int64_t expiry_ns; /* as lanebus_now(); LANEBUS_FOREVER for the channel's TTL */
};

enum arrival_result {
    ARRIVAL_DONE,      /* stored, or counted as expired or unheard */
    ARRIVAL_WAITS,     /* the channel is full, and would have its producers wait */
    ARRIVAL_REFUSED,   /* it cannot be stored now */
    ARRIVAL_TOO_LARGE, /* nor ever */
};

/* Also fills the link's `properties`. `published_ms` is the date from which a TTL runs unless a
 * header gives one; 0 for now. */
struct arrival arrival_read(struct link *link, natsMsg *message, int64_t published_ms);

bool arrival_is_own(const struct link *link, const struct arrival *arrival);

/* Tries once, for the latest that was read. It waits up to a tick for room. */
enum arrival_result arrival_store(struct link *link, struct arrival *arrival);

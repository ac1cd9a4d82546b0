/* What all links share. */
#pragma once

#include <lanebus.h>
#include <nats/nats.h>
#include <poll.h>

#include "cli/bridge/options.h"
#include "cli/shutdown.h"
#include "shm/base.h"

/* No wait is longer without a look at whether to go on. */
#define TICK_MS 50
#define TICK_NS (TICK_MS * NS_PER_MS)

struct bridge {
    struct bridge_options options;
    struct lanebus *bus;
    natsConnection *connection;
    _Atomic bool connected;
    _Atomic bool failed; /* a link cannot go on, and has said why */
};

static inline bool bridge_goes_on(const struct bridge *bridge)
{
    return !bridge->failed && !shutdown_requested();
}

static inline void sleep_a_tick(void)
{
    poll(NULL, 0, TICK_MS);
}

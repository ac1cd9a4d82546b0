/* Wakes whoever waits on a channel for a message, or for room, in whichever way: asleep on its own
 * event, asleep behind a sender thread (relay.h), or polling a descriptor (doorbell.h). */
#pragma once

#include "shm/channel.h"

/* One waker's hold on a bell. */
struct ringer {
    struct bell *bell;
    struct channel *channel;
    uint32_t quiet_run; /* rings in a row that found nobody */
};

/* Call after the change. Pollers that wait only for other lanes are left alone. Returns whether
 * anybody was waiting. */
bool bell_ring(struct channel *channel, struct bell *bell, uint32_t lanes);

/* Only when there may be a message, since it makes descriptors readable. */
static inline void bell_wake_consumers(struct channel *channel)
{
    bell_ring(channel, &channel->signals->message, ALL_LANES);
}

static inline void bell_wake_producers(struct channel *channel)
{
    bell_ring(channel, &channel->signals->room, ALL_LANES);
}

/* The long way of bell_notify(). After many in a row that find nobody, it turns the fence off. */
int bell_notify_fenced(struct ringer *ringer, uint32_t lanes);

ALWAYS_INLINE bool bell_is_idle(const struct ringer *ringer)
{
    return fencing_is_off(&ringer->bell->fencing);
}

/* bell_ring() for hot paths: one load while nobody waits. Returns 0, so it can be a tail call. */
ALWAYS_INLINE int bell_notify(struct ringer *ringer, uint32_t lanes)
{
    return likely(bell_is_idle(ringer)) ? 0 : bell_notify_fenced(ringer, lanes);
}

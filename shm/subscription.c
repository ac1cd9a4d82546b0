#include "shm/subscription.h"

#include "shm/pool.h"

static void move_cursors_to_tails(struct channel *channel, uint32_t slot)
{
    uint32_t rings = channel_producer_slots(channel) * LANES;
    for (uint32_t ring = 0; ring < rings; ring++)
        position_publish(channel_cursor(channel, slot, ring),
                         position_load(&channel_ring(channel, ring)->tail));
    store_relaxed(&channel->subscriptions[slot].discards_seen,
                  load_relaxed(&channel->header->discarded));
}

/* Only producers care who listens, so the roster stays as it is. */
static void tell_producers(struct channel *channel)
{
    channel_new_epoch(channel);
    event_wake(&channel->signals->room);
}

void subscription_join(struct channel *channel, uint32_t slot, uint32_t state)
{
    move_cursors_to_tails(channel, slot);
    store_release(&channel->states[slot], state);
    full_fence(); /* [joined] partners: least_cursor(), find_oldest_wanted() */
    move_cursors_to_tails(channel, slot);
}

void subscription_ready(struct channel *channel, uint32_t slot)
{
    atomic_fetch_or(&channel->states[slot], SUBSCRIPTION_READY);
    tell_producers(channel);
}

void subscription_leave(struct channel *channel, uint32_t slot)
{
    store_release(&channel->states[slot], 0);
    for (unsigned i = 0; i < PINS; i++)
        pool_unpin(&channel->pins[slot].units[i]);
    tell_producers(channel);
}

uint64_t subscription_missed(const struct channel *channel, uint32_t slot)
{
    const struct subscription *subscription = &channel->subscriptions[slot];
    return load_relaxed(&subscription->missed) + excess(load_relaxed(&channel->header->discarded),
                                                        load_relaxed(&subscription->discards_seen));
}

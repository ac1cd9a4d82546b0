#include "shm/subscription.h"

#include "shm/pool.h"

static void move_cursors_to_tails(struct channel *channel, uint32_t slot)
{
    struct cursors *row = channel_row(channel, slot);
    for (uint32_t i = 0; i < channel_producer_slots(channel); i++) {
        const struct producer_slot *producer = &channel->slots[i];
        for (unsigned lane = 0; lane < LANES; lane++)
            position_publish(&row[i].lanes[lane], position_load(&producer->rings[lane].tail));
        store_relaxed(&row[i].discards_seen, load_relaxed(&producer->discarded));
    }
}

/* Only producers care who listens, so the roster stays as it is. */
static void tell_producers(struct channel *channel)
{
    atomic_fetch_add(&channel->signals->epoch, 1);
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
    const struct cursors *row = channel_row(channel, slot);
    uint64_t missed = load_relaxed(&channel->subscriptions[slot].missed);
    for (uint32_t i = 0; i < channel_producer_slots(channel); i++)
        missed +=
            excess(load_relaxed(&channel->slots[i].discarded), load_relaxed(&row[i].discards_seen));
    return missed;
}

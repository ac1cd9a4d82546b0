#include "shm/slots.h"

#include <stdio.h>

#include "shm/subscription.h"
#include "shm/tail.h"

static void announce_and_wake(struct channel *channel)
{
    channel_announce(channel);
    event_wake(&channel->signals->message);
    event_wake(&channel->signals->room);
}

int slots_format(struct channel *channel)
{
    const struct geometry *g = &channel->geometry;
    int r =
        channel_back(channel, channel->header, g->realtime ? g->messages_size : g->slots_offset);
    if (r == 0) /* a census reads the state of subscription 0 before there is one */
        r = channel_back(channel, channel->signals,
                         g->realtime ? g->cursors_size : g->states_offset + sizeof(uint32_t));
    if (r == 0 && g->realtime)
        store_release(&channel->header->backed_units, g->units);
    return r;
}

void slots_set_live(struct channel *channel, const struct lanebus_settings *settings)
{
    struct channel_header *header = channel->header;
    store_relaxed(&header->when_full, settings->when_full);
    store_relaxed(&header->priority, settings->priority);
    store_relaxed(&header->ttl_ms, settings->ttl_ms);
    store_relaxed(&header->reserve, settings->reserve);
    store_relaxed(&header->history, settings->history);
    announce_and_wake(channel);
}

void slots_mark_deleted(struct channel *channel)
{
    store_release(&channel->header->deleted, true);
    announce_and_wake(channel);
}

void slots_force_fences(struct channel *channel)
{
    event_force_fences(&channel->signals->message);
    event_force_fences(&channel->signals->room);
}

static int back_cursors(struct channel *channel, uint32_t subscription, uint32_t first_slot,
                        uint32_t slots)
{
    return channel_back(channel, channel_cursor(channel, subscription, first_slot * LANES),
                        (size_t)slots * LANES * sizeof(struct shared_position));
}

int slots_open_producer(struct channel *channel, uint32_t slot)
{
    if (slot >= channel->backed.producers) {
        int r = channel_back(channel, &channel->slots[slot], sizeof channel->slots[slot]);
        for (uint32_t i = 0; r == 0 && i < channel->backed.subscriptions; i++)
            r = back_cursors(channel, i, slot, 1);
        if (r < 0)
            return r;
        store_release(&channel->header->producer_slots, channel->backed.producers = slot + 1);
    }
    store_release(&channel->slots[slot].open, true);
    channel_announce(channel);
    return 0;
}

int slots_close_producer(struct channel *channel, uint32_t slot)
{
    int r = tail_recover(channel, slot);
    store_release(&channel->slots[slot].open, false);
    announce_and_wake(channel); /* it may have died between a commit and its wake-up */
    return r;
}

int slots_open_consumer(struct channel *channel, uint32_t slot, int32_t pid, const char *label)
{
    struct subscription *subscription = &channel->subscriptions[slot];
    if (slot >= channel->backed.consumers) {
        int r = channel_back(channel, (void *)&channel->states[slot], sizeof channel->states[slot]);
        if (r == 0)
            r = channel_back(channel, subscription, sizeof *subscription);
        if (r == 0)
            r = channel_back(channel, &channel->pins[slot], sizeof channel->pins[slot]);
        if (r == 0)
            r = back_cursors(channel, slot, 0, channel->backed.producers);
        if (r < 0)
            return r;
        store_release(&channel->header->consumer_slots, channel->backed.consumers = slot + 1);
        store_release(&channel->header->subscription_slots,
                      channel->backed.subscriptions = slot + 1);
    }
    store_relaxed(&subscription->missed, 0);
    store_relaxed(&subscription->pid, pid);
    snprintf(subscription->label, sizeof subscription->label, "%s", label);
    return 0;
}

void slots_close_consumer(struct channel *channel, uint32_t slot)
{
    subscription_leave(channel, slot);
}

#include "shm/slots.h"

#include "shm/bell.h"
#include "shm/doorbell.h"
#include "shm/tail.h"

#define back_one(channel, element) channel_back(channel, (void *)(element), sizeof *(element))

void slots_announce(struct channel *channel)
{
    channel_announce(channel);
    bell_wake_producers(channel);
}

void slots_wake_unannounced(struct channel *channel)
{
    struct channel_signals *signals = channel->signals;
    event_pass_on(&signals->message.direct);
    event_pass_on(&signals->room.direct);
    event_pass_on(&signals->durable);
    for (unsigned i = 0; i < SENDERS_MAX; i++)
        event_pass_on(&signals->blocks[i].event);
}

int slots_format(struct channel *channel)
{
    const struct geometry *g = &channel->geometry;
    size_t messages = g->realtime ? g->messages_size : g->slots_offset;
    /* A census reads the state of subscription 0 before there is one. */
    size_t cursors = g->realtime ? g->cursors_size : g->states_offset + sizeof *channel->states;
    int r = channel_back(channel, channel->header, messages);
    if (r == 0)
        r = channel_back(channel, channel->signals, cursors);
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
    store_relaxed(&header->ack_timeout_ms, settings->ack_timeout_ms);
    store_relaxed(&header->max_deliveries, settings->max_deliveries);
    slots_announce(channel);
}

void slots_mark_deleted(struct channel *channel)
{
    store_release(&channel->header->deleted, true);
    slots_announce(channel);
    bell_wake_consumers(channel);
    event_wake(&channel->signals->durable);
}

void slots_force_fences(struct channel *channel)
{
    fencing_force(&channel->signals->message.fencing);
    fencing_force(&channel->signals->room.fencing);
}

static int back_cursors(struct channel *channel, uint32_t subscription, uint32_t first_slot,
                        uint32_t slots)
{
    return channel_back(channel, channel_cursor(channel, subscription, first_slot * LANES),
                        (size_t)slots * LANES * sizeof(struct shared_position));
}

static void come_into_use(_Atomic uint32_t *shared_count, uint32_t *backed_count)
{
    if (++*backed_count > load_relaxed(shared_count)) /* not so while a daemon adopts the channel */
        store_release(shared_count, *backed_count);
}

static int add_producer_slot(struct channel *channel, uint32_t slot)
{
    int r = back_one(channel, &channel->slots[slot]);
    if (r == 0)
        r = back_one(channel, &channel->producer_arms[slot]);
    if (r == 0 && channel->geometry.confirm)
        r = back_one(channel, &channel->failures[slot]);
    if (r == 0 && channel->geometry.confirm)
        r = channel_back(channel, &channel->outcomes[(size_t)slot * LANES],
                         LANES * sizeof(struct outcome));
    for (uint32_t i = 0; r == 0 && i < channel->backed.subscriptions; i++)
        r = back_cursors(channel, i, slot, 1);
    if (r == 0)
        come_into_use(&channel->header->producer_slots, &channel->backed.producers);
    return r;
}

int slots_open_producer(struct channel *channel, uint32_t slot)
{
    int r = slot < channel->backed.producers ? 0 : add_producer_slot(channel, slot);
    if (r == 0) {
        store_release(&channel->slots[slot].open, true);
        channel_announce(channel);
    }
    return r;
}

static void count_pending(struct drop_count *drops)
{
    counter_add(&drops->counted, load_relaxed(&drops->pending));
    store_release(&drops->pending, 0);
}

int slots_close_producer(struct channel *channel, uint32_t slot)
{
    int r = tail_recover(channel, slot);
    count_pending(&channel->slots[slot].evicted);
    count_pending(&channel->slots[slot].expired);
    doorbell_disarm(&channel->producer_arms[slot]);
    store_release(&channel->slots[slot].open, false);
    slots_announce(channel);
    return r;
}

static int add_consumer_slot(struct channel *channel, uint32_t slot)
{
    int r = back_one(channel, &channel->consumer_states[slot]);
    if (r == 0)
        r = back_one(channel, &channel->consumer_arms[slot]);
    if (r == 0)
        r = back_one(channel, &channel->consumers[slot]);
    if (r == 0)
        come_into_use(&channel->header->consumer_slots, &channel->backed.consumers);
    return r;
}

int slots_open_consumer(struct channel *channel, uint32_t slot)
{
    int r = slot < channel->backed.consumers ? 0 : add_consumer_slot(channel, slot);
    if (r == 0)
        store_relaxed(&channel->consumers[slot].block, NO_BLOCK);
    return r;
}

static int add_subscription_slot(struct channel *channel, uint32_t slot)
{
    int r = back_one(channel, &channel->states[slot]);
    if (r == 0)
        r = back_one(channel, &channel->subscriptions[slot]);
    if (r == 0)
        r = back_cursors(channel, slot, 0, channel->backed.producers);
    if (r == 0)
        come_into_use(&channel->header->subscription_slots, &channel->backed.subscriptions);
    return r;
}

int slots_open_subscription(struct channel *channel, uint32_t slot,
                            const struct lanebus_failure *identity)
{
    int r = slot < channel->backed.subscriptions ? 0 : add_subscription_slot(channel, slot);
    if (r == 0) {
        store_relaxed(&channel->subscriptions[slot].missed, 0);
        store_relaxed(&channel->subscriptions[slot].told, 0);
        channel->subscriptions[slot].identity = *identity;
    }
    return r;
}

int slots_adopt(struct channel *channel)
{
    int r = 0;
    while (r == 0 && channel->backed.producers < channel_producer_slots(channel))
        r = add_producer_slot(channel, channel->backed.producers);
    while (r == 0 && channel->backed.consumers < channel_consumer_slots(channel))
        r = add_consumer_slot(channel, channel->backed.consumers);
    while (r == 0 && channel->backed.subscriptions < channel_subscription_slots(channel))
        r = add_subscription_slot(channel, channel->backed.subscriptions);
    return r;
}

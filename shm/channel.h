/* One process's view of a channel's shared memory. Every index that it returns is in bounds. */
#pragma once

#include "shm/error.h"
#include "shm/geometry.h"

struct channel {
    char name[LANEBUS_NAME_MAX + 1]; /* first, so that a probe needs only the channel's address */
    struct channel_header *header;   /* the start of the messages object */
    struct channel_signals *signals; /* the start of the cursors object */
    struct producer_slot *slots;
    struct failure_log *failures;
    struct block *blocks;
    _Atomic uint32_t *states;          /* enum subscription_state */
    _Atomic uint32_t *consumer_states; /* enum consumer_state */
    struct arm *producer_arms, *consumer_arms;
    struct outcome *outcomes;
    struct subscription *subscriptions;
    struct consumer_slot *consumers;
    _Atomic uint64_t *lease_bits;
    struct lease *leases;
    const struct doorbell_sender *doorbells; /* set by whoever maps it */
    bool is_locked;                          /* in memory, all of it */
    _Atomic(char *) far; /* the whole messages object, once a block lies past `near_size` */
    struct geometry geometry;
    struct {
        uint32_t producers, consumers, subscriptions;
    } backed; /* slots, as the daemon knows them: it cannot trust the header with that */
    _Atomic uint64_t own_lease_moves; /* see lease.h */
};

/* The mappings are not inherited by a forked child. */
int channel_map(struct channel *channel, const char *name, const struct geometry *geometry,
                int messages_fd, int cursors_fd, bool may_send);
void channel_unmap(struct channel *channel);

/* Gives pages to a range of either object, or fails with -ENOSPC. */
int channel_back(const struct channel *channel, void *start, size_t size);

/* Finds `size` bytes of the arena from the start of a unit. */
int channel_units(struct channel *channel, uint32_t unit, size_t size, char **start);

/* Makes every producer look again at the settings, the audience and the room. */
void channel_new_epoch(struct channel *channel);

/* Makes every peer look again at the settings, rings and subscriptions. */
void channel_announce(struct channel *channel);

#define channel_damaged(channel, what)                                                             \
    error_set(-EBADMSG, "the memory of channel \"%s\" is damaged: %s", (channel)->name, what)

#define channel_gone(channel) error_set(-EIDRM, "channel \"%s\" was deleted", (channel)->name)

static inline size_t channel_unit_size(const struct channel *channel)
{
    return (size_t)1 << channel->geometry.unit_shift;
}

static inline uint32_t channel_producer_slots(const struct channel *channel)
{
    return MIN(load_acquire(&channel->header->producer_slots), channel->geometry.max_producers);
}

static inline uint32_t channel_consumer_slots(const struct channel *channel)
{
    return MIN(load_acquire(&channel->header->consumer_slots), channel->geometry.max_consumers);
}

static inline uint32_t channel_subscription_slots(const struct channel *channel)
{
    return MIN(load_acquire(&channel->header->subscription_slots),
               channel->geometry.max_subscriptions);
}

/* A bit for each of a slot's rings that exists. */
static inline uint32_t channel_lanes(const struct producer_slot *slot)
{
    return load_acquire(&slot->lanes) & ALL_LANES;
}

/* A ring's number is its slot * LANES + its lane. */
static inline struct ring *channel_ring(const struct channel *channel, uint32_t ring)
{
    return &channel->slots[ring / LANES].rings[ring % LANES];
}

/* Messages of a higher rank are delivered first. */
static inline uint32_t channel_rank(const struct channel *channel, uint32_t ring)
{
    return channel->geometry.order == LANEBUS_ORDER_PRIORITY ? ring % LANES : 0;
}

/* Names a place in a ring in one word. */
static inline uint64_t ring_place(uint32_t ring, uint64_t seq)
{
    return seq << 16 | ring;
}

static inline struct shared_position *channel_cursor(const struct channel *channel,
                                                     uint32_t subscription, uint32_t ring)
{
    const struct geometry *g = &channel->geometry;
    char *row = (char *)channel->signals + g->rows_offset + subscription * g->row_size;
    return (struct shared_position *)row + ring;
}

/* Writes the numbers of the rings that exist, in rising order, and returns how many. */
uint32_t channel_list_rings(const struct channel *channel, uint32_t *rings, uint32_t capacity);

/* How many have all of the given state bits. */
uint32_t channel_count_subscriptions(const struct channel *channel, uint32_t state);
uint32_t channel_count_consumers(const struct channel *channel, uint32_t state);

static inline bool channel_subscription_holds(const struct channel *channel, uint32_t subscription)
{
    return load_acquire(&channel->states[subscription]) & SUBSCRIPTION_HOLDS;
}

/* Tells producers that wait for acknowledgement that the message before `end` will get none. Call
 * it before the step that lets their wait end. */
static inline void channel_mark_lost(const struct channel *channel, uint32_t ring, uint64_t end)
{
    if (channel->geometry.confirm)
        raise_to(&channel->outcomes[ring].lost, end);
}

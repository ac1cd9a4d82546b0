#include "shm/channel.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static int map_object(int fd, size_t size, int protection, void **start)
{
    void *mapped = mmap(NULL, size, protection, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        return error_from_errno("cannot map %zu bytes of shared memory: %m", size);
    /* A mapping keeps its file's lock, and so its owner, alive in the daemon's eyes. A core dump
     * would back every page of the sparse tables. */
    madvise(mapped, size, MADV_DONTFORK);
    madvise(mapped, size, MADV_DONTDUMP);
    *start = mapped;
    return 0;
}

int channel_map(struct channel *channel, const char *name, const struct geometry *geometry,
                int messages_fd, int cursors_fd, bool may_send)
{
    *channel = (struct channel){ .geometry = *geometry };
    snprintf(channel->name, sizeof channel->name, "%s", name);

    void *messages = NULL, *cursors = NULL;
    int r = map_object(messages_fd, geometry->near_size, PROT_READ | (may_send ? PROT_WRITE : 0),
                       &messages);
    if (r == 0)
        r = map_object(cursors_fd, geometry->cursors_size, PROT_READ | PROT_WRITE, &cursors);
    channel->header = messages;
    channel->signals = cursors;
    if (r < 0) {
        channel_unmap(channel);
        return r;
    }
    channel->slots = (void *)((char *)messages + geometry->slots_offset);
    channel->failures = (void *)((char *)messages + geometry->failures_offset);
    channel->blocks = (void *)((char *)messages + geometry->blocks_offset);
    channel->states = (void *)((char *)cursors + geometry->states_offset);
    channel->consumer_states = (void *)((char *)cursors + geometry->consumer_states_offset);
    channel->producer_arms = (void *)((char *)cursors + geometry->producer_arms_offset);
    channel->consumer_arms = (void *)((char *)cursors + geometry->consumer_arms_offset);
    channel->outcomes = (void *)((char *)cursors + geometry->outcomes_offset);
    channel->subscriptions = (void *)((char *)cursors + geometry->subscriptions_offset);
    channel->consumers = (void *)((char *)cursors + geometry->consumers_offset);
    channel->lease_bits = (void *)((char *)cursors + geometry->lease_bits_offset);
    channel->leases = (void *)((char *)cursors + geometry->leases_offset);
    return 0;
}

void channel_unmap(struct channel *channel)
{
    if (channel->far)
        munmap(channel->far, channel->geometry.messages_size);
    if (channel->header)
        munmap(channel->header, channel->geometry.near_size);
    if (channel->signals)
        munmap(channel->signals, channel->geometry.cursors_size);
    channel->far = NULL;
    channel->header = NULL;
    channel->signals = NULL;
}

int channel_back(const struct channel *channel, void *start, size_t size)
{
    size_t into_page = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    if (size == 0 || channel->is_locked ||
        madvise((char *)start - into_page, size + into_page, MADV_POPULATE_WRITE) == 0)
        return 0;
    if (errno == EFAULT) /* where a plain access would have raised SIGBUS */
        return error_set(-ENOSPC, "channel \"%s\" needs %zu more bytes, and /dev/shm is full",
                         channel->name, size);
    return error_from_errno("cannot get %zu bytes of shared memory for channel \"%s\": %m", size,
                            channel->name);
}

/* A second view leaves pointers into the first one valid, and needs no descriptor. */
static int map_far(struct channel *channel)
{
    void *far = mremap(channel->header, 0, channel->geometry.messages_size, MREMAP_MAYMOVE);
    if (far == MAP_FAILED)
        return error_from_errno("cannot map all of channel \"%s\": %m", channel->name);
    char *none = NULL; /* the daemon's threads share a channel */
    if (!atomic_compare_exchange_strong(&channel->far, &none, far))
        munmap(far, channel->geometry.messages_size);
    return 0;
}

int channel_units(struct channel *channel, uint32_t unit, size_t size, char **start)
{
    const struct geometry *g = &channel->geometry;
    uint64_t offset = g->arena_offset + ((uint64_t)unit << g->unit_shift);
    if (likely(offset + size <= g->near_size)) {
        *start = (char *)channel->header + offset;
        return 0;
    }
    if (offset + size > g->messages_size)
        return channel_damaged(channel, "a block ends past the arena");
    int r = channel->far ? 0 : map_far(channel);
    if (r == 0)
        *start = channel->far + offset;
    return r;
}

void channel_new_epoch(struct channel *channel)
{
    atomic_fetch_add(&channel->signals->epoch, 1);
    STOP_POINT(epoch_raised);
    atomic_fetch_add(&channel->signals->tickets, 1);
}

void channel_announce(struct channel *channel)
{
    atomic_fetch_add(&channel->signals->roster, 1);
    STOP_POINT(roster_raised);
    channel_new_epoch(channel);
}

uint32_t channel_list_rings(const struct channel *channel, uint32_t *rings, uint32_t capacity)
{
    uint32_t count = 0, slots = MIN(channel_producer_slots(channel), capacity / LANES);
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint32_t lanes = channel_lanes(&channel->slots[slot]);
        for (; lanes; lanes &= lanes - 1)
            rings[count++] = slot * LANES + __builtin_ctz(lanes);
    }
    return count;
}

static uint32_t count_states(const _Atomic uint32_t *states, uint32_t slots, uint32_t state)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < slots; i++)
        count += (load_acquire(&states[i]) & state) == state;
    return count;
}

uint32_t channel_count_subscriptions(const struct channel *channel, uint32_t state)
{
    return count_states(channel->states, channel_subscription_slots(channel), state);
}

uint32_t channel_count_consumers(const struct channel *channel, uint32_t state)
{
    return count_states(channel->consumer_states, channel_consumer_slots(channel), state);
}

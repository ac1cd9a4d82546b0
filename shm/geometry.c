#include "shm/geometry.h"

#include <unistd.h>

#include "shm/record.h"
#include "shm/settings.h"

#define LEASES_MAX       (1 << 20)
#define UNIT_SHIFT_MIN   12
#define UNIT_SHIFT_USUAL 16
#define ARENA_SIZE_MAX   (UINT64_C(1) << 40)

/* What that many messages can take: packing wastes at most half of the blocks. */
static uint64_t worst_footprint(uint64_t messages, uint64_t bytes)
{
    return 2 * (bytes + messages * RECORD_OVERHEAD_MAX);
}

/* Small channels get small units, to stay small; huge ones large units, to keep scans short. */
static uint32_t choose_unit_shift(uint64_t footprint)
{
    uint32_t shift = UNIT_SHIFT_MIN;
    while (footprint >> shift > (shift < UNIT_SHIFT_USUAL ? 256 : 4096))
        shift++;
    return shift;
}

/* Returns how much of it is mapped at once. */
static uint64_t size_arena(struct geometry *g, const struct lanebus_settings *settings)
{
    uint64_t full = worst_footprint(g->max_messages + settings->reserve + settings->history,
                                    g->max_bytes + g->max_message_size);
    g->unit_shift = choose_unit_shift(full);
    uint64_t unit = UINT64_C(1) << g->unit_shift;
    uint64_t largest = align_up(g->max_message_size, unit);
    uint64_t rings = (uint64_t)g->max_producers * LANES, near_arena, arena;

    if (g->realtime) {
        /* All of it is locked in memory, so it allows for a few large messages in peers' hands. */
        arena = near_arena = full + 4 * largest + (rings + g->max_consumers) * unit;
    } else {
        /* Address space is cheap: allow for `reserve` and `history` at their limits, and for every
         * peer to stop while it holds all that it can, with a useless gap beside each extent. */
        uint64_t chain_blocks =
            2 * rings + (uint64_t)g->max_consumers * PINS + MIN(g->max_leases, g->max_messages);
        near_arena = 4 * full + 1024 * unit;
        arena = near_arena + worst_footprint(2 * SETTING_COUNT_MAX, 0) +
                chain_blocks * CHAIN_SPAN_MAX * unit +
                2 * largest * (g->max_producers + g->max_consumers);
    }
    g->units = MIN(MIN(arena, ARENA_SIZE_MAX) / unit + 1, RECORD_UNIT_LIMIT - 1);
    return near_arena;
}

/* Returns where a table starts, and moves `*end` past it. */
static uint64_t place(uint64_t *end, uint64_t count, size_t size)
{
    uint64_t start = align_up(*end, CACHE_LINE);
    *end = start + count * size;
    return start;
}

static void lay_out_messages(struct geometry *g, uint64_t near_arena, uint64_t page)
{
    uint64_t end = sizeof(struct channel_header);
    g->slots_offset = place(&end, g->max_producers, sizeof(struct producer_slot));
    g->failures_offset = place(&end, g->confirm ? g->max_producers : 0, sizeof(struct failure_log));
    g->blocks_offset = place(&end, g->units + 1, sizeof(struct block));
    g->arena_offset = align_up(end, page);
    g->messages_size = align_up(g->arena_offset + ((uint64_t)g->units << g->unit_shift), page);
    g->near_size = g->realtime
                       ? g->messages_size
                       : MIN(align_up(g->arena_offset + near_arena, page), g->messages_size);
}

static void lay_out_cursors(struct geometry *g, uint64_t page)
{
    uint64_t end = sizeof(struct channel_signals), rings = (uint64_t)g->max_producers * LANES;
    g->states_offset = place(&end, g->max_subscriptions, sizeof(uint32_t));
    g->consumer_states_offset = place(&end, g->max_consumers, sizeof(uint32_t));
    g->producer_arms_offset = place(&end, g->max_producers, sizeof(struct arm));
    g->consumer_arms_offset = place(&end, g->max_consumers, sizeof(struct arm));
    g->outcomes_offset = place(&end, g->confirm ? rings : 0, sizeof(struct outcome));
    g->subscriptions_offset = place(&end, g->max_subscriptions, sizeof(struct subscription));
    g->consumers_offset = place(&end, g->max_consumers, sizeof(struct consumer_slot));
    g->lease_bits_offset = place(&end, g->max_leases / LEASE_GROUP, sizeof(uint64_t));
    g->leases_offset = place(&end, g->max_leases, sizeof(struct lease));
    /* An odd number of lines, so that one ring's cursors do not all share a cache set. */
    g->row_size = align_up(rings * sizeof(struct shared_position), CACHE_LINE) | CACHE_LINE;
    g->rows_offset = place(&end, g->max_subscriptions, g->row_size);
    g->cursors_size = align_up(end, page);
}

struct geometry geometry_from_settings(const struct lanebus_settings *settings)
{
    /* Each consumer keeps some spare ones. A real-time channel has to lock them all. */
    uint64_t leases = settings->realtime ? 2 * (settings->max_messages + settings->reserve) +
                                               LEASE_GROUP * settings->max_consumers
                                         : LEASES_MAX;
    struct geometry g = {
        .order = settings->order,
        .realtime = settings->realtime,
        .confirm = settings->confirm,
        .journals = settings->persist == LANEBUS_PERSIST_ALL,
        .max_messages = settings->max_messages,
        .max_bytes = settings->max_bytes,
        .max_message_size = settings->max_bytes / 4,
        .max_producers = settings->max_producers,
        .max_consumers = settings->max_consumers,
        .max_subscriptions = settings->max_consumers + (settings->kind == LANEBUS_QUEUE),
        .max_leases = align_up(MIN(leases, LEASES_MAX), LEASE_GROUP),
    };
    uint64_t page = sysconf(_SC_PAGESIZE), near_arena = size_arena(&g, settings);
    lay_out_messages(&g, near_arena, page);
    lay_out_cursors(&g, page);
    return g;
}

#include "shm/relay.h"

/* A crowd word is  round:16 | sleepers in the last round:8 | sleepers in this one:8. */
#define CROWD_ROUND (1u << 16)

/* Several, so that one that is stopped changes nothing. */
#define WATCHERS 3

#define WATCH_NS      NS_PER_S
#define LONG_SLEEP_NS (30 * NS_PER_S)

/* No generation has this value. */
#define NOT_STUCK UINT32_MAX

static uint32_t block_count(const struct channel *channel)
{
    return MIN(load_acquire(&channel->signals->sender_count), SENDERS_MAX);
}

static uint32_t woken_generation(const struct channel *channel)
{
    return event_woken_generation(load_acquire(&channel->signals->message.relayed.word));
}

/* The count is only a hint, so its races do no harm. */
static bool is_crowded(struct bell *bell, uint32_t *counted_round)
{
    uint32_t crowd = load_relaxed(&bell->crowd), round = crowd / CROWD_ROUND + 1;
    if (*counted_round != round && (crowd & 0xff) <= RELAY_FEW)
        crowd = atomic_fetch_add_explicit(&bell->crowd, 1, memory_order_relaxed) + 1;
    *counted_round = round;
    return (crowd & 0xff) > RELAY_FEW || (crowd >> 8 & 0xff) > RELAY_FEW;
}

void relay_end_round(struct bell *bell)
{
    uint32_t crowd = load_relaxed(&bell->crowd);
    if (crowd % CROWD_ROUND)
        store_relaxed(&bell->crowd, (crowd / CROWD_ROUND + 1) * CROWD_ROUND | (crowd & 0xff) << 8);
}

struct relay_block *relay_choose(const struct channel *channel, struct relay_sleeper *sleeper)
{
    uint32_t index = load_relaxed(&channel->consumers[sleeper->slot].block);
    if (index >= block_count(channel))
        return NULL;
    struct relay_block *block = &channel->signals->blocks[index];
    if (load_relaxed(&block->stuck_at) == load_relaxed(&block->served))
        return NULL;
    return is_crowded(&channel->signals->message, &sleeper->counted_round) ? block : NULL;
}

bool relay_prepare(const struct channel *channel, struct relay_block *block, uint32_t *prepared)
{
    *prepared = event_prepare(&block->event);
    STOP_POINT(relay_half_announced);
    event_prepare(&channel->signals->message.relayed);
    return block < channel->signals->blocks + block_count(channel);
}

void relay_resign(struct relay_sleeper *sleeper)
{
    if (sleeper->watching && load_relaxed(&sleeper->watching->event.word) == sleeper->watching_at)
        event_wake(&sleeper->watching->event);
    sleeper->watching = NULL;
}

/* Returns whether the sleeper has to look after itself. One that will soon leave does not watch for
 * others, since its leaving would wake them all. */
static bool must_watch(struct relay_sleeper *sleeper, struct relay_block *block, uint32_t prepared,
                       bool will_stay)
{
    if (sleeper->watching == block && sleeper->watching_at == prepared)
        return true;
    relay_resign(sleeper);
    uint64_t seen = load_relaxed(&block->watchers);
    uint32_t count = seen >> 32 == prepared ? (uint32_t)seen : 0;
    if (count >= WATCHERS)
        return false;
    if (will_stay && atomic_compare_exchange_strong(&block->watchers, &seen,
                                                    (uint64_t)prepared << 32 | (count + 1))) {
        sleeper->watching = block;
        sleeper->watching_at = prepared;
    }
    return true;
}

void relay_sleep(const struct channel *channel, struct relay_sleeper *sleeper,
                 struct relay_block *block, uint32_t prepared, int64_t deadline)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    bool will_stay = deadline - now > 2 * WATCH_NS;
    int64_t period = must_watch(sleeper, block, prepared, will_stay) ? WATCH_NS : LONG_SLEEP_NS;
    /* On the whole period, so that all the sleepers of an idle bus share one timer interrupt. */
    if (!event_sleep(&block->event, prepared, MIN(deadline, (now / period + 1) * period)))
        return;
    uint32_t served = load_relaxed(&block->served);
    if (served != woken_generation(channel)) {
        store_relaxed(&block->stuck_at, served);
        event_wake(&block->event);
    }
}

void relay_wake_block(const struct channel *channel, uint32_t block)
{
    if (block < SENDERS_MAX)
        event_wake(&channel->signals->blocks[block].event);
}

void relay_wake(const struct channel *channel, struct bell *bell)
{
    uint32_t before = woken_generation(channel);
    if (event_wake_sleepers(&bell->relayed, 1) > 0)
        return;
    STOP_POINT(relay_found_no_thread);
    for (uint32_t i = 0, count = block_count(channel); i < count; i++) {
        struct relay_block *block = &channel->signals->blocks[i];
        uint32_t served = load_relaxed(&block->served);
        if (served == before) /* else its thread is busy, and will come back for more */
            store_relaxed(&block->stuck_at, served);
        if (served == load_relaxed(&block->stuck_at))
            event_wake(&block->event);
    }
}

void relay_reset(const struct channel *channel, uint32_t block)
{
    store_relaxed(&channel->signals->blocks[block].stuck_at, NOT_STUCK);
    store_relaxed(&channel->signals->blocks[block].served, woken_generation(channel));
}

void relay_set_count(const struct channel *channel, uint32_t count)
{
    store_release(&channel->signals->sender_count, count);
    for (uint32_t i = count; i < SENDERS_MAX; i++)
        relay_wake_block(channel, i);
}

void relay_serve(const struct channel *channel, uint32_t block, const _Atomic bool *stop)
{
    struct event *relayed = &channel->signals->message.relayed;
    struct relay_block *own = &channel->signals->blocks[block];
    uint32_t served = NOT_STUCK, passed_on = 0;
    for (;;) {
        uint32_t word = load_acquire(&relayed->word);
        if (load_acquire(stop))
            return;
        if (event_woken_generation(word) == served) {
            event_sleep(relayed, word, NEVER);
            /* Once for each value, or two threads would wake each other for ever. */
            if ((block > 0 || block_count(channel) > 1) &&
                load_relaxed(&relayed->word) != passed_on) {
                passed_on = load_relaxed(&relayed->word);
                STOP_POINT(relay_passing_on);
                event_pass_on(relayed);
            }
            continue;
        }
        served = event_woken_generation(word);
        STOP_POINT(relay_thread_woken);
        event_wake(&own->event);
        STOP_POINT(relay_block_woken);
        store_relaxed(&own->served, served);
    }
}

void relay_rouse_threads(const struct channel *channel)
{
    event_rouse(&channel->signals->message.relayed);
}

/* Waking many sleepers through the daemon's sender threads, so that a send costs the same however
 * many there are.
 *
 * The daemon puts each consumer in a block, and runs a thread for each block. A relayed consumer
 * announces itself on the block's event and then on the bell's `relayed` event, and sleeps on the
 * first. The threads sleep on the second; a send wakes one, and that one the others. Each wakes its
 * block whenever a generation of it has been woken that it has not served yet, so a thread that was
 * busy misses nothing.
 *
 * Few:   consumers sleep directly unless more than a few slept in this round or the last.
 * Death: a waker that wakes no thread, though all had caught up, wakes the blocks itself. In case
 *        a thread halts half way, a few sleepers of each block watch it once a second, and the
 *        rest once in a long while. Whoever finds a block stuck wakes it and marks it, and its
 *        consumers then sleep directly until its thread moves again. */
#pragma once

#include "shm/channel.h"

#define RELAY_FEW 4

/* One consumer's memory from sleep to sleep. */
struct relay_sleeper {
    uint32_t slot;
    uint32_t counted_round;
    struct relay_block *watching; /* while that block's event has the value below */
    uint32_t watching_at;
};

/* For a consumer that is about to sleep: its block, or NULL to sleep directly. */
struct relay_block *relay_choose(const struct channel *channel, struct relay_sleeper *sleeper);

/* Announces the sleep. False if the block has lost its thread meanwhile. */
bool relay_prepare(const struct channel *channel, struct relay_block *block, uint32_t *prepared);
void relay_sleep(const struct channel *channel, struct relay_sleeper *sleeper,
                 struct relay_block *block, uint32_t prepared, int64_t deadline);

/* When a wait ends: if the sleeper was watching for others, they choose another. */
void relay_resign(struct relay_sleeper *sleeper);

/* For bell_ring(). */
void relay_end_round(struct bell *bell);
void relay_wake(const struct channel *channel, struct bell *bell);

/* For the daemon: a block is reset before its thread starts, and is counted once that runs. */
void relay_reset(const struct channel *channel, uint32_t block);
void relay_set_count(const struct channel *channel, uint32_t count);

/* After the death of a consumer, which may have been watching. */
void relay_wake_block(const struct channel *channel, uint32_t block);

/* A sender thread's whole life. After setting `stop`, call relay_rouse_threads(). */
void relay_serve(const struct channel *channel, uint32_t block, const _Atomic bool *stop);
void relay_rouse_threads(const struct channel *channel);

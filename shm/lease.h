/* Messages that a subscription has taken and not yet acknowledged. A lease keeps its message stored
 * and pins its blocks, so the ring goes on past it however long it is held.
 *
 *   FREE -> IDLE -> TAKING -> HELD -> IDLE (acknowledged; it pins until its owner is done reading)
 *                              |  \-> RETURNED -> HELD, by whichever consumer adopts it
 *                              \-> SPENT -> PARKED -> RETURNED or FREE, by the daemon
 *
 * Owners:   state, owner and generation share a word, and every change that a peer could race with
 *           is a CAS on it. The other fields are the owner's.
 * Taking:   a consumer writes a lease as TAKING, then moves the cursor by CAS to a word that names
 *           it. Whoever moves the cursor next first confirms that lease as HELD. So one that is
 *           neither named nor confirmed lost the race, and a death duplicates nothing.
 * Revoking: the daemon copies a late lease and leaves the old one IDLE, so its blocks stay pinned
 *           for a consumer that is still reading. A scan could miss both, so it checks
 *           `lease_moves`.
 * Scans:    a bit is set for each lease that is not FREE, before it matters and until it does not.
 * Returns:  each adds RETURN_OF its index to the subscription's `returns`. A worker that has missed
 *           only one can tell which, and needs no scan. */
#pragma once

#include "shm/cursor.h"
#include "shm/walker.h"

enum lease_state {
    LEASE_FREE,
    LEASE_IDLE,
    LEASE_TAKING,
    LEASE_HELD,
    LEASE_RETURNED,
    LEASE_SPENT,
    LEASE_PARKED
};

#define LEASE_OWNER_DAEMON 0xffff

#define RETURN_OF(index) ((UINT64_C(1) << 32) + (index))
#define RETURNS_UNNAMED  (2 * RETURN_OF(0))

/* A word is  generation:32 | owner:16 | extensions:8 | state:8. Each delivery is a generation. */
static inline uint64_t lease_word(uint32_t generation, uint32_t owner, enum lease_state state)
{
    return (uint64_t)generation << 32 | (uint64_t)owner << 16 | state;
}

static inline enum lease_state lease_state(uint64_t word)
{
    return word & 0xff;
}

static inline uint32_t lease_owner(uint64_t word)
{
    return word >> 16 & 0xffff;
}

static inline uint32_t lease_generation(uint64_t word)
{
    return word >> 32;
}

static inline bool lease_has_message(uint64_t word)
{
    return lease_state(word) >= LEASE_TAKING;
}

static inline bool lease_change(struct lease *lease, uint64_t word, enum lease_state state)
{
    return atomic_compare_exchange_strong(&lease->word, &word, (word & ~UINT64_C(0xff)) | state);
}

static inline uint32_t lease_backed_count(const struct channel *channel)
{
    uint64_t backed = load_acquire(&channel->signals->leases_backed);
    return MIN(backed, channel->geometry.max_leases) / LEASE_GROUP * LEASE_GROUP;
}

/* Visits the leases that are not FREE:
 *     for (struct lease_scan s = { 0 }; lease_next(channel, &s);) */
struct lease_scan {
    struct lease *lease;
    uint64_t word;
    uint32_t index;

    uint32_t next_group;
    uint64_t bits;
};

static inline bool lease_next(const struct channel *channel, struct lease_scan *scan)
{
    while (!scan->bits) {
        if (scan->next_group >= lease_backed_count(channel) / LEASE_GROUP)
            return false;
        scan->bits = load_acquire(&channel->lease_bits[scan->next_group++]);
    }
    scan->index = (scan->next_group - 1) * LEASE_GROUP + __builtin_ctzll(scan->bits);
    scan->bits &= scan->bits - 1;
    scan->lease = &channel->leases[scan->index];
    scan->word = load_acquire(&scan->lease->word);
    return true;
}

/* A scan is whole if this is the same before and after it. */
static inline uint64_t lease_moves(const struct channel *channel)
{
    atomic_thread_fence(memory_order_acquire);
    return load_acquire(&channel->signals->lease_moves);
}

/* The same for the daemon, which makes all the moves. No client can keep this one changing. */
static inline uint64_t lease_own_moves(const struct channel *channel)
{
    atomic_thread_fence(memory_order_acquire);
    return load_acquire(&channel->own_lease_moves);
}

/* The message of a lease, if it has one, in a ring that exists, for a subscription that holds. */
struct leased {
    uint32_t subscription, ring;
    uint64_t seq;
};

bool lease_read(const struct channel *channel, const struct lease_scan *scan,
                struct leased *leased);

/* Returns the index of a lease that is now IDLE, or -ENOBUFS. `*hint` is where the
 * search starts. */
int lease_allocate(struct channel *channel, uint32_t owner, uint32_t *hint);

/* For an IDLE lease of the caller's, or of a dead owner. */
void lease_unpin(struct lease *lease);
void lease_free(const struct channel *channel, uint32_t index);

/* Frees a lease that no live consumer owns, unless its word has changed. */
bool lease_drop(const struct channel *channel, uint32_t index, uint64_t word);

/* Makes a HELD lease RETURNED or SPENT, and returns which; FREE if its word has changed. The caller
 * then rings the bell for messages. */
enum lease_state lease_return(const struct channel *channel, struct lease *lease, uint64_t word);

/* Makes an IDLE lease describe the first delivery of a peeked message, and pin its blocks. */
void lease_describe(struct lease *lease, uint32_t subscription, const struct walker *walker);

/* Copies what describes the message. */
void lease_copy(struct lease *copy, const struct lease *lease);

/* Takes a HELD lease from a live owner, and returns the message as above. */
enum lease_state lease_revoke(struct channel *channel, struct lease *lease, uint64_t word,
                              uint32_t *hint);

/* Whether some lease pins the block. */
bool lease_pins(const struct channel *channel, uint32_t unit);

/* Confirms the lease that a cursor's word names, if that is still TAKING. */
void lease_confirm_named(const struct channel *channel, uint32_t subscription, uint32_t ring,
                         uint64_t cursor);

/* Moves a cursor past messages that nobody takes, and returns how many those were. */
uint64_t lease_skip_to(const struct channel *channel, uint32_t subscription, uint32_t ring,
                       uint64_t seq);

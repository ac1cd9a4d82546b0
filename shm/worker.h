/* One consumer's leases: those that it holds, and those of its subscription that it could adopt. */
#pragma once

#include "shm/carve.h"
#include "shm/heap.h"
#include "shm/lease.h"
#include "shm/walker.h"

struct lease_list {
    uint32_t *indexes;
    uint32_t count;
};

struct worker {
    struct channel *channel;
    uint32_t slot, subscription;
    uint32_t allocation_hint;
    struct lease_list held; /* or revoked, which it learns when it settles them */
    struct lease_list done; /* settled, and still pinning what the caller may be reading */
    struct lease_list spare;
    uint32_t *receives; /* in which each held one came, by its place */
    uint32_t receive;   /* counts them */
    uint64_t returns_seen;
    struct heap waiting; /* leases that were RETURNED when it last looked */
};

void worker_init(struct worker *worker, struct channel *channel, uint32_t slot,
                 uint32_t subscription, struct carver *memory);

/* Tries to take the peeked message of a walker, whose blocks the caller has pinned. Returns 1 with
 * `*index` set, or 0 if the cursor has moved past it. */
int worker_take(struct worker *worker, const struct walker *walker, uint32_t *index);

/* Refills `waiting` with the subscription's leases whose state is in a mask. */
void worker_list(struct worker *worker, uint32_t states);

/* The first of the returned leases, or NULL. */
const struct heap_entry *worker_first_returned(struct worker *worker);

/* Tries to adopt that one. */
bool worker_adopt_first(struct worker *worker, uint32_t *index);

/* Names one delivery of a lease that it has just taken or adopted. */
uint64_t worker_receipt(const struct worker *worker, uint32_t index);

/* These return -ESTALE, with no text, for a lease that is no longer its own. The caller rings the
 * bell for room after an acknowledgement, and for messages after giving back. */
int worker_ack(struct worker *worker, uint64_t receipt);
int worker_ack_all(struct worker *worker);
int worker_extend(struct worker *worker, uint64_t receipt, int64_t deadline);

/* Returns the lease's new state. */
int worker_give_back(struct worker *worker, uint64_t receipt);
void worker_give_back_all(struct worker *worker);

/* Starts the next receive: the caller is done reading what it has acknowledged. */
void worker_unpin_done(struct worker *worker);

/* Makes several messages, in any lanes, appear at one instant.
 *
 * WRITING:   the first record in each lane is gated, which hides those after it too. The rings'
 *            counts stay as they were, so nobody looks past the gates.
 * PREPARED:  all is written, and the slot says where it ends. Only the journal reads it yet, so no
 *            consumer can have seen part of a transaction that a power cut then loses.
 * COMMITTED: this one store opens every gate. The producer then takes them off, and publishes the
 *            counts.
 * Death:     tail_recover() undoes one that is WRITING, and finishes any other. */
#pragma once

#include "shm/writer.h"

struct transaction {
    struct writer *writer;
    struct record *gates[LANES];
    struct shared_position counts[LANES];
};

/* After writer_admit_all(). Each message then gets writer_begin() and transaction_add(). False: a
 * rival may have taken the room, so undo it and ask again. */
bool transaction_start(struct transaction *transaction, struct writer *writer);
void transaction_add(struct transaction *transaction, struct draft *draft, int64_t now,
                     int64_t ttl_ms);
void transaction_undo(struct transaction *transaction);

void transaction_prepare(struct transaction *transaction);
void transaction_commit(struct transaction *transaction);

static inline enum transaction_phase transaction_phase_of(const struct producer_slot *slot)
{
    return load_acquire(&slot->transaction) % TRANSACTION_PHASES;
}

/* The tails of a slot's rings, never from inside a transaction: they include one that has reached
 * `phase`. */
void transaction_whole_tails(const struct producer_slot *slot, enum transaction_phase phase,
                             struct position tails[LANES]);

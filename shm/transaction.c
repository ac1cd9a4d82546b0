#include "shm/transaction.h"

/* A reader of the tails is overtaken only by a whole step of a transaction. */
#define READING_TRIES 1000

static void enter_phase(const struct transaction *transaction, enum transaction_phase phase)
{
    _Atomic uint64_t *word = &transaction->writer->admission.slot->transaction;
    uint64_t count = load_relaxed(word) / TRANSACTION_PHASES + (phase == TRANSACTION_NONE);
    store_release(word, count * TRANSACTION_PHASES + phase);
}

/* Rivals counted all of it as stored until now, even what consumers had taken already. */
static void offer_room(const struct writer *writer)
{
    bell_notify(&(struct ringer){ &writer->signals->room, writer->channel }, ALL_LANES);
}

bool transaction_start(struct transaction *transaction, struct writer *writer)
{
    *transaction = (struct transaction){ .writer = writer };
    for (unsigned lane = 0; lane < LANES; lane++) {
        position_publish(&transaction->counts[lane], tail_position(&writer->tails[lane]));
        writer->tails[lane].count = &transaction->counts[lane];
    }
    enter_phase(transaction, TRANSACTION_WRITING);
    STOP_POINT(transaction_started);
    full_fence(); /* [started] partner: admission_reload(), before a rival's census */
    return load_relaxed(&writer->signals->epoch) == writer->admission.epoch;
}

void transaction_add(struct transaction *transaction, struct draft *draft, int64_t now,
                     int64_t ttl_ms)
{
    struct record **gate = &transaction->gates[draft->tail->number % LANES];
    draft->flags |= RECORD_TRANSACTED | (*gate ? 0 : RECORD_GATED);
    if (!*gate)
        *gate = (struct record *)draft->tail->at;
    writer_finish(transaction->writer, draft, draft->size, now, ttl_ms);
    STOP_POINT(transaction_grown);
}

COLD void transaction_undo(struct transaction *transaction)
{
    struct writer *writer = transaction->writer;
    tail_recover(writer->channel, writer->slot);
    for (uint32_t lane = 0; lane < LANES; lane++)
        tail_open(&writer->tails[lane], writer->channel, writer->slot * LANES + lane);
    offer_room(writer);
}

void transaction_prepare(struct transaction *transaction)
{
    struct producer_slot *slot = transaction->writer->admission.slot;
    atomic_thread_fence(memory_order_release); /* whoever reads these sees that the phase moved */
    for (unsigned lane = 0; lane < LANES; lane++)
        position_publish(&slot->transaction_ends[lane], position_load(&transaction->counts[lane]));
    STOP_POINT(transaction_ends_published);
    enter_phase(transaction, TRANSACTION_PREPARED);
    STOP_POINT(transaction_prepared);
}

void transaction_commit(struct transaction *transaction)
{
    struct writer *writer = transaction->writer;
    enter_phase(transaction, TRANSACTION_COMMITTED);
    STOP_POINT(transaction_committed);
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct record *gate = transaction->gates[lane];
        struct tail *tail = &writer->tails[lane];
        if (gate) /* before the count, which lets the floor pass it */
            store_release(&gate->word, load_relaxed(&gate->word) & ~(uint64_t)RECORD_GATED);
        STOP_POINT(transaction_gate_removed);
        tail->count = &writer->admission.slot->rings[lane].tail;
        position_publish(tail->count, position_load(&transaction->counts[lane]));
    }
    enter_phase(transaction, TRANSACTION_NONE);
    STOP_POINT(transaction_ended);
    offer_room(writer);
}

void transaction_whole_tails(const struct producer_slot *slot, enum transaction_phase phase,
                             struct position tails[LANES])
{
    for (unsigned tries = 0; tries < READING_TRIES; tries++) {
        uint64_t word = load_acquire(&slot->transaction);
        bool is_included = word % TRANSACTION_PHASES >= phase;
        for (unsigned lane = 0; lane < LANES; lane++)
            tails[lane] = position_load(is_included ? &slot->transaction_ends[lane]
                                                    : &slot->rings[lane].tail);
        atomic_thread_fence(memory_order_acquire);
        if (load_relaxed(&slot->transaction) == word)
            return;
    }
}

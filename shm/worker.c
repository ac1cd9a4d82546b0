#include "shm/worker.h"

/* Lets the winner take a few messages while the cursor's line is in its cache. */
#define PAUSES_AFTER_LOSING 16

COLD void worker_init(struct worker *worker, struct channel *channel, uint32_t slot,
                      uint32_t subscription, struct carver *memory)
{
    uint32_t leases = channel->geometry.max_leases;
    *worker = (struct worker){ .channel = channel, .slot = slot, .subscription = subscription };
    if (subscription != NO_SUBSCRIPTION)
        worker->returns_seen =
            load_relaxed(&channel->subscriptions[subscription].returns) - RETURNS_UNNAMED;
    worker->spare.indexes = carve(memory, LEASE_GROUP, sizeof(uint32_t));
    worker->held.indexes = carve(memory, leases, sizeof(uint32_t));
    worker->receives = carve(memory, leases, sizeof(uint32_t));
    worker->done.indexes = carve(memory, leases, sizeof(uint32_t));
    worker->waiting.entries = carve(memory, leases, sizeof(struct heap_entry));
}

/* Stray writes could hand out one lease again and again. */
static bool has_room(const struct worker *worker)
{
    return worker->held.count + worker->done.count < worker->channel->geometry.max_leases;
}

static void add_held(struct worker *worker, uint32_t index)
{
    store_relaxed(&worker->channel->leases[index].place, worker->held.count);
    worker->receives[worker->held.count] = worker->receive;
    worker->held.indexes[worker->held.count++] = index;
}

static int64_t next_deadline(const struct worker *worker)
{
    uint64_t timeout_ms = load_relaxed(&worker->channel->header->ack_timeout_ms);
    return timeout_ms ? deadline_after((int64_t)MIN(timeout_ms, LANEBUS_TTL_MAX_MS) * NS_PER_MS)
                      : NEVER;
}

static uint64_t write_lease(const struct worker *worker, struct lease *lease,
                            const struct walker *walker)
{
    lease_describe(lease, worker->subscription, walker);
    store_relaxed(&lease->deadline, next_deadline(worker));
    uint64_t word =
        lease_word(lease_generation(load_relaxed(&lease->word)) + 1, worker->slot, LEASE_TAKING);
    store_release(&lease->word, word);
    return word;
}

int worker_take(struct worker *worker, const struct walker *walker, uint32_t *index)
{
    struct channel *channel = worker->channel;
    if (!has_room(worker))
        return error_set(-ENOBUFS, "this consumer holds all the %u messages that it can",
                         worker->held.count);
    if (worker->spare.count == 0) {
        int allocated = lease_allocate(channel, worker->slot, &worker->allocation_hint);
        if (allocated < 0)
            return allocated;
        worker->spare.indexes[worker->spare.count++] = allocated;
    }

    _Atomic uint64_t *cursor = &channel_cursor(channel, worker->subscription, walker->ring)->seq;
    uint64_t seq = walker->position.seq, seen = load_acquire(cursor);
    if (cursor_seq(seen, seq) != seq)
        return 0;
    if (cursor_taker(seen) != worker->slot + 1)
        lease_confirm_named(channel, worker->subscription, walker->ring, seen);

    *index = worker->spare.indexes[worker->spare.count - 1];
    struct lease *lease = &channel->leases[*index];
    uint64_t word = write_lease(worker, lease, walker);
    STOP_POINT(lease_written);
    store_release(&channel->consumers[worker->slot].attempt, *index);
    STOP_POINT(lease_attempt_named);
    if (!atomic_compare_exchange_strong(cursor, &seen, cursor_word(seq + 1, worker->slot + 1))) {
        STOP_POINT(lease_race_lost);
        lease_change(lease, word, LEASE_IDLE);
        lease_unpin(lease);
        cpu_pause(PAUSES_AFTER_LOSING);
        return 0;
    }
    STOP_POINT(lease_won);
    lease_change(lease, word, LEASE_HELD); /* unless a peer has confirmed it already */
    STOP_POINT(lease_held);
    worker->spare.count--;
    add_held(worker, *index);
    return 1;
}

static void list_one(struct worker *worker, const struct lease_scan *scan, uint32_t states)
{
    const struct channel *channel = worker->channel;
    struct leased leased;
    if (lease_read(channel, scan, &leased) && leased.subscription == worker->subscription &&
        (states >> lease_state(scan->word) % 32 & 1))
        heap_push(&worker->waiting,
                  (struct heap_entry){ load_relaxed(&scan->lease->ticket),
                                       channel_rank(channel, leased.ring), scan->index });
}

COLD void worker_list(struct worker *worker, uint32_t states)
{
    worker->waiting.count = 0;
    for (struct lease_scan scan = { 0 }; lease_next(worker->channel, &scan);)
        list_one(worker, &scan, states);
}

static NOINLINE void list_returned(struct worker *worker, uint64_t returns)
{
    const struct channel *channel = worker->channel;
    uint64_t index = returns - worker->returns_seen - RETURN_OF(0);
    worker->returns_seen = returns;
    if (index >= lease_backed_count(channel) ||
        worker->waiting.count == channel->geometry.max_leases) {
        worker_list(worker, 1u << LEASE_RETURNED);
        return;
    }
    struct lease *lease = &channel->leases[index];
    list_one(worker, &(struct lease_scan){ lease, load_acquire(&lease->word), index },
             1u << LEASE_RETURNED);
}

/* Its word, if the first lease in the heap is still that returned message; else 0. */
static uint64_t first_word(const struct worker *worker)
{
    const struct heap_entry *first = &worker->waiting.entries[0];
    const struct lease *lease = &worker->channel->leases[first->item];
    uint64_t word = load_acquire(&lease->word);
    bool is_same = load_acquire(&lease->subscription) == worker->subscription &&
                   load_relaxed(&lease->ticket) == first->ticket;
    return lease_state(word) == LEASE_RETURNED && is_same ? word : 0;
}

const struct heap_entry *worker_first_returned(struct worker *worker)
{
    uint64_t returns = load_acquire(&worker->channel->subscriptions[worker->subscription].returns);
    if (unlikely(returns != worker->returns_seen))
        list_returned(worker, returns);
    while (unlikely(worker->waiting.count) && !first_word(worker))
        heap_pop(&worker->waiting);
    return worker->waiting.count ? &worker->waiting.entries[0] : NULL;
}

COLD bool worker_adopt_first(struct worker *worker, uint32_t *index)
{
    uint64_t word = first_word(worker);
    *index = heap_pop(&worker->waiting).item;
    struct lease *lease = &worker->channel->leases[*index];
    if (!word || !has_room(worker) ||
        !atomic_compare_exchange_strong(
            &lease->word, &word, lease_word(lease_generation(word) + 1, worker->slot, LEASE_HELD)))
        return false;
    STOP_POINT(lease_adopted);
    store_relaxed(&lease->deliveries, load_relaxed(&lease->deliveries) + 1);
    store_relaxed(&lease->deadline, next_deadline(worker));
    add_held(worker, *index);
    return true;
}

uint64_t worker_receipt(const struct worker *worker, uint32_t index)
{
    uint32_t generation = lease_generation(load_relaxed(&worker->channel->leases[index].word));
    return (uint64_t)generation << 32 | (index + 1);
}

/* Where the lease of a receipt is in the list of held ones, or -ESTALE. */
static int find_held(const struct worker *worker, uint64_t receipt)
{
    uint32_t index = (uint32_t)receipt - 1;
    if (index >= lease_backed_count(worker->channel))
        return -ESTALE;
    uint32_t place = load_relaxed(&worker->channel->leases[index].place);
    bool is_held = place < worker->held.count && worker->held.indexes[place] == index &&
                   worker_receipt(worker, index) == receipt;
    return is_held ? (int)place : -ESTALE;
}

static uint32_t remove_held(struct worker *worker, uint32_t place)
{
    uint32_t index = worker->held.indexes[place], last = worker->held.indexes[--worker->held.count];
    worker->held.indexes[place] = last;
    worker->receives[place] = worker->receives[worker->held.count];
    store_relaxed(&worker->channel->leases[last].place, place);
    return index;
}

static void recycle(struct worker *worker, uint32_t index)
{
    if (worker->spare.count < LEASE_GROUP) {
        lease_unpin(&worker->channel->leases[index]);
        worker->spare.indexes[worker->spare.count++] = index;
    } else {
        lease_free(worker->channel, index);
    }
}

static int ack_at(struct worker *worker, uint32_t place)
{
    bool may_be_read = worker->receives[place] == worker->receive;
    uint32_t index = remove_held(worker, place);
    struct lease *lease = &worker->channel->leases[index];
    uint64_t word = load_acquire(&lease->word); /* a revocation comes before the unpinning */
    int r = lease_state(word) == LEASE_HELD && lease_change(lease, word, LEASE_IDLE) ? 0 : -ESTALE;
    STOP_POINT(lease_acknowledged);
    if (may_be_read)
        worker->done.indexes[worker->done.count++] = index;
    else
        recycle(worker, index);
    return r;
}

int worker_ack(struct worker *worker, uint64_t receipt)
{
    int place = find_held(worker, receipt);
    return place < 0 ? place : ack_at(worker, place);
}

int worker_ack_all(struct worker *worker)
{
    int r = 0;
    while (worker->held.count)
        if (ack_at(worker, worker->held.count - 1) < 0)
            r = -ESTALE;
    return r;
}

int worker_extend(struct worker *worker, uint64_t receipt, int64_t deadline)
{
    int place = find_held(worker, receipt);
    if (place < 0)
        return place;
    struct lease *lease = &worker->channel->leases[worker->held.indexes[place]];
    uint64_t word = load_relaxed(&lease->word);
    if (deadline > load_relaxed(&lease->deadline))
        store_relaxed(&lease->deadline, deadline);
    STOP_POINT(lease_deadline_moved);
    /* The changed word fails a revocation that has read the old deadline. */
    uint64_t extended = (word & ~UINT64_C(0xff00)) | ((word + 0x100) & 0xff00);
    return lease_state(word) == LEASE_HELD &&
                   atomic_compare_exchange_strong(&lease->word, &word, extended)
               ? 0
               : -ESTALE;
}

static int give_back_at(struct worker *worker, uint32_t place)
{
    uint32_t index = remove_held(worker, place);
    struct lease *lease = &worker->channel->leases[index];
    uint64_t word = load_acquire(&lease->word); /* as in ack_at() */
    enum lease_state state =
        lease_state(word) == LEASE_HELD ? lease_return(worker->channel, lease, word) : LEASE_FREE;
    if (state != LEASE_FREE)
        return state;
    worker->done.indexes[worker->done.count++] = index;
    return -ESTALE;
}

int worker_give_back(struct worker *worker, uint64_t receipt)
{
    int place = find_held(worker, receipt);
    return place < 0 ? place : give_back_at(worker, place);
}

COLD void worker_give_back_all(struct worker *worker)
{
    while (worker->held.count)
        give_back_at(worker, worker->held.count - 1);
}

void worker_unpin_done(struct worker *worker)
{
    worker->receive++;
    while (worker->done.count)
        recycle(worker, worker->done.indexes[--worker->done.count]);
}

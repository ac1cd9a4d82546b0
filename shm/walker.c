#include "shm/walker.h"

#include <string.h>

/* An aborted reservation can leave a block empty, but the one after it fits any record. */
#define LINKS_IN_A_ROW_MAX 3

/* No ring lives to count this far, so places never wrap. */
#define SEQ_LIMIT (UINT64_C(1) << 62)

#define TRAILER_WORDS ((sizeof(struct record_times) + sizeof(struct origin)) / sizeof(uint64_t))

enum { AT_END, AT_RECORD, OVERTAKEN };

static bool block_unchanged(const struct channel *channel, uint32_t unit, uint64_t owner)
{
    return load_relaxed(&channel->blocks[unit].owner) == owner;
}

/* Moves to the start of the block at `unit`, if it is of this ring and `seq` lies in it or at its
 * end. Returns whether it did. */
static int enter_block(struct walker *walker, struct channel *channel, uint32_t unit, uint64_t seq)
{
    if (unit >= pool_backed_units(channel))
        return false;
    const struct block *block = &channel->blocks[unit];
    uint64_t owner = load_acquire(&block->owner);
    if (!block_is(owner, BLOCK_CHAIN, walker->ring) || block_span(owner) == 0 ||
        unit + block_span(owner) > pool_backed_units(channel))
        return false;
    struct position first = position_load(&block->first);
    uint64_t free_at = load_relaxed(&block->free_at);
    atomic_thread_fence(memory_order_acquire);
    if (seq < first.seq || seq >= MIN(free_at, SEQ_LIMIT) || !block_unchanged(channel, unit, owner))
        return false;

    size_t size = block_span(owner) * channel_unit_size(channel);
    char *start;
    int r = channel_units(channel, unit, size, &start);
    if (r < 0)
        return r;
    walker->at = start;
    walker->end = start + size;
    walker->position = first;
    walker->word = 0;
    walker->owner = owner;
    walker->unit = unit;
    return true;
}

static int find_block(struct walker *walker, struct channel *channel, uint64_t seq)
{
    uint32_t last = load_acquire(&channel_ring(channel, walker->ring)->tail_unit);
    int found = enter_block(walker, channel, last, seq);
    for (struct block_scan scan = { 0 }; !found && pool_next(channel, &scan);)
        if (block_is(scan.owner, BLOCK_CHAIN, walker->ring))
            found = enter_block(walker, channel, scan.unit, seq);
    return found;
}

/* Reads all but the payload of a message whose word is already loaded. */
static int read_header(struct walker *walker, const struct channel *channel, uint64_t word)
{
    uint64_t trailer[TRAILER_WORDS] = { 0 };
    uint64_t ticket = load_unpinned(walker->at + offsetof(struct record, ticket));
    bool sound =
        (word & RECORD_MESSAGE) && record_footprint(word) < (size_t)(walker->end - walker->at);
    for (size_t at = record_trailer_offset(word), i = 0; sound && at < record_footprint(word);
         at += sizeof *trailer)
        trailer[i++] = load_unpinned(walker->at + at);
    STOP_POINT(header_copied);
    if (!block_unchanged(channel, walker->unit, walker->owner))
        return OVERTAKEN;
    if (!sound)
        return channel_damaged(channel, "a record ends past its block, or is of no known kind");

    const uint64_t *field = trailer;
    walker->word = word;
    walker->ticket = ticket;
    walker->expiry = NEVER;
    if (word & RECORD_TIMES) {
        walker->sent = (int64_t)*field++;
        walker->expiry = (int64_t)*field++;
    }
    if (word & RECORD_ORIGIN)
        memcpy(&walker->origin, field, sizeof walker->origin);
    return AT_RECORD;
}

static bool may_pass_gate(const struct walker *walker, enum transaction_phase phase)
{
    return phase == TRANSACTION_COMMITTED || (phase == TRANSACTION_PREPARED && walker->is_journal);
}

/* Loads a record's word, as 0 if it waits for its transaction. */
static uint64_t load_word(const struct walker *walker, const struct channel *channel)
{
    const _Atomic uint64_t *transaction = &channel->slots[walker->ring / LANES].transaction;
    uint64_t word = load_unpinned(walker->at); /* [filled] partner: tail_commit() */
    /* The gate is taken off before the next transaction begins, so a few turns settle it. */
    for (unsigned turn = 0; unlikely(word & RECORD_GATED); turn++) {
        uint64_t before = load_acquire(transaction);
        word = load_unpinned(walker->at);
        if ((word & RECORD_GATED) &&
            (load_acquire(transaction) == before || turn > TRANSACTION_PHASES))
            return may_pass_gate(walker, before % TRANSACTION_PHASES) ? word : 0;
    }
    return word;
}

static int read_record(struct walker *walker, struct channel *channel)
{
    for (unsigned links = 0; links <= LINKS_IN_A_ROW_MAX; links++) {
        uint64_t word = load_word(walker, channel);
        if (word != 0 && !(word & RECORD_LINK))
            return read_header(walker, channel, word);
        if (!block_unchanged(channel, walker->unit, walker->owner))
            return OVERTAKEN;
        if (word == 0)
            return AT_END;

        struct walker next = *walker;
        int entered = enter_block(&next, channel, record_unit(word), walker->position.seq);
        if (entered <= 0)
            return entered < 0 ? entered : OVERTAKEN;
        if (next.position.seq != walker->position.seq)
            break;
        *walker = next;
    }
    return channel_damaged(channel, "a ring's links go round in a circle");
}

static bool block_reaches(const struct walker *walker, const struct channel *channel, uint64_t seq)
{
    return walker->at && seq < load_acquire(&channel->blocks[walker->unit].free_at) &&
           block_unchanged(channel, walker->unit, walker->owner);
}

static int walk_to(struct walker *walker, struct channel *channel, uint64_t seq)
{
    if (!block_reaches(walker, channel, seq)) {
        int found = find_block(walker, channel, seq);
        if (found <= 0)
            return found < 0 ? found : OVERTAKEN;
    }
    bool can_exist = excess(seq, walker->position.seq) <= pool_messages_max(channel);
    while (walker->position.seq < seq) {
        int r = !can_exist ? AT_END : walker->word ? AT_RECORD : read_record(walker, channel);
        if (r == AT_END)
            return channel_damaged(channel, "a ring ends before its count of messages");
        if (r != AT_RECORD)
            return r;
        walker_step(walker);
    }
    return 0;
}

/* Only a floor that has passed `seq` explains a block that went away. */
static int check_overtaken(struct walker *walker, const struct channel *channel, uint64_t seq,
                           uint32_t races)
{
    atomic_thread_fence(memory_order_acquire);
    if (load_acquire(walker->floor) <= seq || races == RACES_MAX)
        return channel_damaged(channel, "a block is missing from a ring");
    walker->at = NULL;
    return 0;
}

int walker_seek(struct walker *walker, struct channel *channel, uint64_t seq)
{
    for (uint32_t races = 0;; races++) {
        uint64_t floor = load_acquire(walker->floor);
        seq = MAX(seq, floor);
        if (walker->at && walker->position.seq >= seq)
            return 0;
        seq = MAX(seq, walker->position.seq);
        int r = walk_to(walker, channel, seq);
        if (r != OVERTAKEN)
            return r;
        r = check_overtaken(walker, channel, seq, races);
        if (r < 0)
            return r;
    }
}

static NOINLINE int seek_and_peek(struct walker *walker, struct channel *channel)
{
    for (uint32_t races = 0;; races++) {
        int r = walker_seek(walker, channel, 0);
        if (r == 0)
            r = walker->word ? AT_RECORD : read_record(walker, channel);
        if (r != OVERTAKEN)
            return r;
        r = check_overtaken(walker, channel, walker->position.seq, races);
        if (r < 0)
            return r;
    }
}

FLATTEN int walker_peek(struct walker *walker, struct channel *channel)
{
    /* The usual case: the floor is behind, and a message with no trailer follows in this block. */
    if (likely(walker->at) && likely(load_acquire(walker->floor) <= walker->position.seq)) {
        if (walker->word)
            return AT_RECORD;
        uint64_t word = load_unpinned(walker->at); /* [filled] partner: tail_commit() */
        if (likely(record_is_plain(word)) && read_header(walker, channel, word) == AT_RECORD)
            return AT_RECORD;
    }
    return seek_and_peek(walker, channel);
}

int walker_revisit(struct walker *walker, struct channel *channel, uint32_t unit, uint64_t seq)
{
    bool may_go_on = walker->unit == unit && walker->position.seq <= seq &&
                     block_is(walker->owner, BLOCK_CHAIN, walker->ring) &&
                     block_reaches(walker, channel, seq);
    int r = may_go_on ? true : enter_block(walker, channel, unit, seq);
    if (r > 0 && (r = walk_to(walker, channel, seq)) == 0 &&
        (r = read_record(walker, channel)) == AT_RECORD)
        return 0;
    return r < 0 ? r : channel_damaged(channel, "a leased message is missing");
}

bool walker_payload_was_intact(const struct walker *walker, const struct channel *channel)
{
    atomic_thread_fence(memory_order_acquire);
    if (!(walker->word & RECORD_EXTENT))
        return block_unchanged(channel, walker->unit, walker->owner);
    /* Once an extent is taken for something else, it never serves this message again. */
    const struct block *extent = &channel->blocks[record_unit(walker->word)];
    return block_is(load_acquire(&extent->owner), BLOCK_EXTENT, walker->ring) &&
           load_acquire(&extent->first.seq) == walker->position.seq;
}

int walker_payload(const struct walker *walker, struct channel *channel, const char **payload)
{
    (void)load_acquire(&((const struct record *)walker->at)->word); /* [filled], now pinned */
    *payload = walker->at + sizeof(struct record);
    if (likely(!(walker->word & RECORD_EXTENT)))
        return 0;
    uint32_t unit = record_unit(walker->word);
    size_t size = record_size(walker->word);
    if (unit + howmany(size, channel_unit_size(channel)) > pool_backed_units(channel) ||
        size > channel->geometry.max_message_size)
        return channel_damaged(channel, "a payload ends past the arena");
    return channel_units(channel, unit, size, (char **)payload);
}

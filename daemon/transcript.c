#include "daemon/transcript.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "shm/lease.h"
#include "shm/transaction.h"

/* One producer slot's share of a pass. Its transactions are whole within it. */
struct pass {
    struct transcript *transcript;
    uint32_t slot;
    uint64_t transacted;
    struct gap {
        uint64_t start, end;
    } gaps[LANES]; /* what the floor passed before it was copied */
    bool has_gaps;
    void *leased; /* a tsearch() set of what has been copied from the gaps */
};

void transcript_init(struct transcript *transcript, struct channel *channel)
{
    *transcript = (struct transcript){ .channel = channel, .segment = { .fd = -1, .error = -EIO } };
}

void transcript_free(struct transcript *transcript)
{
    segment_close(&transcript->segment);
    free(transcript->rings);
    transcript->rings = NULL;
    transcript->slots = 0;
}

/* Returns whether the message was still there. */
static bool copy_message(struct pass *pass, const struct walker *walker)
{
    struct transcript *transcript = pass->transcript;
    uint64_t word = walker->word;
    size_t size = record_size(word);
    const char *payload;
    if (word & RECORD_TRANSIENT)
        return true;
    struct journal_message *body;
    if (walker_payload(walker, transcript->channel, &payload) < 0 ||
        !(body = segment_reserve(&transcript->segment, sizeof *body + size)))
        return false;
    const struct origin *origin = &walker->origin;
    *body = (struct journal_message){ walker->position.seq, walker->ticket, origin->sender,
                                      walker->sent,         walker->expiry, origin->pid,
                                      origin->uid };
    memcpy(body + 1, payload, size);
    if (!walker_payload_was_intact(walker, transcript->channel))
        return false;

    unsigned flags = (word & RECORD_PROPERTIES ? JOURNAL_PROPERTIES : 0) |
                     (origin->serial_mask ? 0 : JOURNAL_NO_ID) |
                     (word & RECORD_TRANSACTED ? JOURNAL_TRANSACTED : 0);
    segment_add(&transcript->segment, JOURNAL_MESSAGE, flags, walker->ring, sizeof *body + size);
    pass->transacted += (word & RECORD_TRANSACTED) != 0;
    return true;
}

static void note_gap(struct pass *pass, unsigned lane, uint64_t start, uint64_t end)
{
    struct gap *gap = &pass->gaps[lane];
    *gap = (struct gap){ gap->end ? gap->start : start, end };
    pass->has_gaps = true;
}

static int copy_ring(struct pass *pass, unsigned lane, uint64_t end)
{
    struct transcript *transcript = pass->transcript;
    struct transcript_ring *ring = &transcript->rings[pass->slot * LANES + lane];
    struct walker *walker = &ring->walker;
    /* A message takes two turns if the floor passes it while it is copied. */
    uint64_t turns_left = 2 * pool_messages_max(transcript->channel) + 1;
    while (ring->end < end && !transcript->segment.error) {
        if (turns_left-- == 0)
            return channel_damaged(transcript->channel, "a ring has no end");
        int r = walker_peek(walker, transcript->channel);
        uint64_t seq = walker->position.seq;
        if (r < 0)
            return r;
        if (seq > ring->end) {
            note_gap(pass, lane, ring->end, MIN(seq, end));
            ring->end = MIN(seq, end);
        } else if (r > 0 && copy_message(pass, walker)) {
            walker_step(walker);
            ring->end++;
        } else if (load_acquire(walker->floor) <= seq && !transcript->segment.error) {
            return channel_damaged(transcript->channel, "a message is missing from a ring");
        }
    }
    return 0;
}

static int compare_keys(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void keep_key(void *key)
{
    (void)key;
}

/* Once, however many subscriptions hold it. */
static void copy_leased(struct pass *pass, struct walker *walker, const struct lease_scan *scan,
                        struct leased leased)
{
    struct channel *channel = pass->transcript->channel;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the number is the key */
    const void *key = (const void *)(uintptr_t)(leased.seq * LANES + leased.ring % LANES);
    walker_init(walker, channel, leased.ring);
    /* If this fails, the message has just been acknowledged and its block reused. */
    if (!tfind(key, &pass->leased, compare_keys) &&
        walker_revisit(walker, channel, load_acquire(&scan->lease->units[0]) - 1, leased.seq) ==
            0 &&
        copy_message(pass, walker))
        (void)tsearch(key, &pass->leased, compare_keys);
}

static void fill_gaps(struct pass *pass)
{
    const struct channel *channel = pass->transcript->channel;
    struct walker walkers[LANES] = { 0 };
    struct leased leased;
    uint64_t moves;
    do {
        moves = lease_own_moves(channel);
        for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
            if (lease_read(channel, &scan, &leased) && leased.ring / LANES == pass->slot &&
                leased.seq >= pass->gaps[leased.ring % LANES].start &&
                leased.seq < pass->gaps[leased.ring % LANES].end)
                copy_leased(pass, &walkers[leased.ring % LANES], &scan, leased);
    } while (lease_own_moves(channel) != moves);
    tdestroy(pass->leased, keep_key);
}

static int copy_slot(struct transcript *transcript, uint32_t slot)
{
    struct pass pass = { .transcript = transcript, .slot = slot };
    struct position ends[LANES];
    int r = 0;
    transaction_whole_tails(&transcript->channel->slots[slot], TRANSACTION_PREPARED, ends);
    for (unsigned lane = 0; lane < LANES && r == 0; lane++)
        r = copy_ring(&pass, lane, ends[lane].seq);
    if (pass.has_gaps)
        fill_gaps(&pass);
    if (pass.transacted)
        segment_append(&transcript->segment, JOURNAL_GROUP_END, 0, &pass.transacted,
                       sizeof pass.transacted);
    return r;
}

static int add_new_slots(struct transcript *transcript)
{
    uint32_t slots = channel_producer_slots(transcript->channel);
    if (slots <= transcript->slots)
        return 0;
    struct transcript_ring *rings =
        reallocarray(transcript->rings, (size_t)slots * LANES, sizeof *rings);
    if (!rings)
        return -ENOMEM;
    for (uint32_t ring = transcript->slots * LANES; ring < slots * LANES; ring++) {
        rings[ring] = (struct transcript_ring){ .walker.is_journal = true };
        walker_init(&rings[ring].walker, transcript->channel, ring);
    }
    transcript->rings = rings;
    transcript->slots = slots;
    return 0;
}

void transcript_catch_up(struct transcript *transcript)
{
    int r = add_new_slots(transcript);
    for (uint32_t slot = 0; slot < transcript->slots && r == 0; slot++)
        r = copy_slot(transcript, slot);
    if (r < 0 && !transcript->segment.error)
        transcript->segment.error = r;
}

bool transcript_is_behind(const struct transcript *transcript)
{
    for (uint32_t slot = 0; slot < channel_producer_slots(transcript->channel); slot++) {
        struct position ends[LANES];
        transaction_whole_tails(&transcript->channel->slots[slot], TRANSACTION_PREPARED, ends);
        for (unsigned lane = 0; lane < LANES; lane++)
            if (ends[lane].seq >
                (slot < transcript->slots ? transcript->rings[slot * LANES + lane].end : 0))
                return true;
    }
    return false;
}

void transcript_publish(const struct transcript *transcript)
{
    for (uint32_t ring = 0; ring < transcript->slots * LANES; ring++) {
        _Atomic uint64_t *durable = &channel_ring(transcript->channel, ring)->durable;
        if (load_relaxed(durable) != transcript->rings[ring].end)
            store_release(durable, transcript->rings[ring].end);
    }
    STOP_POINT(durable_published);
    event_wake(&transcript->channel->signals->durable);
}

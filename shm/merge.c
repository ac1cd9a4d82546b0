#include "shm/merge.h"

/* Further than any two tickets are apart. */
#define ALL_TICKETS (UINT64_C(1) << 62)

COLD void merge_init(struct merge *merge, struct channel *channel, struct carver *memory)
{
    uint32_t slots = channel->geometry.max_producers, rings = slots * LANES;
    *merge = (struct merge){ .signals = channel->signals, .channel = channel };
    merge->rings = carve(memory, rings, sizeof *merge->rings);
    merge->ready.entries = carve(memory, rings, sizeof *merge->ready.entries);
    merge->sources = carve(memory, rings, sizeof *merge->sources);
    merge->watches = carve(memory, (size_t)2 * rings, sizeof *merge->watches);

    bool by_lane = channel->geometry.order == LANEBUS_ORDER_PRIORITY;
    for (unsigned rank = 0; rank < (by_lane ? LANES : 1); rank++)
        merge->idle[rank].sources = carve(memory, by_lane ? slots : rings, sizeof(struct source *));
}

static int peek(struct merge *merge, struct source *source)
{
    int r = walker_peek(&source->walker, merge->channel);
    merge->skipped |= source->walker.position.seq > source->accounted;
    return r;
}

static struct heap_entry front_of(const struct source *source)
{
    return (struct heap_entry){ source->walker.ticket, source->rank, source->walker.ring };
}

/* Files a ring by what peek() has found. */
static int file(struct merge *merge, struct source *source, int peeked)
{
    if (peeked > 0) {
        heap_push(&merge->ready, front_of(source));
    } else if (peeked == 0 && !source->closed) {
        struct idle_list *list = &merge->idle[source->rank];
        list->sources[list->count++] = source;
        merge->idle_ranks |= 1u << source->rank;
    }
    return MIN(peeked, 0);
}

int merge_rebuild(struct merge *merge)
{
    struct channel *channel = merge->channel;
    merge->roster = load_acquire(&merge->signals->roster);
    merge->last_drop = load_acquire(&merge->signals->last_drop);
    merge->deleted = load_acquire(&channel->header->deleted);
    merge->ring_count =
        channel_list_rings(channel, merge->rings, channel->geometry.max_producers * LANES);
    merge->ready.count = 0;
    merge->idle_ranks = 0;
    for (unsigned rank = 0; rank < LANES; rank++)
        merge->idle[rank].count = 0;

    int r = 0;
    for (uint32_t i = 0; i < merge->ring_count && r == 0; i++) {
        uint32_t ring = merge->rings[i];
        struct source *source = &merge->sources[ring];
        walker_init(&source->walker, channel, ring);
        source->rank = channel_rank(channel, ring);
        source->closed = !load_acquire(&channel->slots[ring / LANES].open);
        r = file(merge, source, peek(merge, source));
    }
    return r;
}

/* Moves the idle rings that now have a message to the heap. */
static int look_at_idle(struct merge *merge, uint32_t lowest_rank)
{
    for (uint32_t ranks = merge->idle_ranks >> lowest_rank; ranks; ranks &= ranks - 1) {
        uint32_t rank = lowest_rank + __builtin_ctz(ranks);
        struct idle_list *list = &merge->idle[rank];
        for (uint32_t i = list->count; i-- > 0;) {
            struct source *source = list->sources[i];
            int r = walker_still_idle(&source->walker) ? 0 : peek(merge, source);
            if (r < 0)
                return r;
            if (r > 0) {
                list->sources[i] = list->sources[--list->count];
                heap_push(&merge->ready, front_of(source));
            }
        }
        if (list->count == 0)
            merge->idle_ranks &= ~(1u << rank);
    }
    return 0;
}

/* The end of the messages that are known to be in a ring. A look at its count slows its producer
 * down, so it takes an idle rival and a second message to make that pay. */
static uint64_t backlog_end(const struct merge *merge, const struct source *source)
{
    const struct walker *walker = &source->walker;
    uint64_t end = walker->position.seq + 1;
    if (!merge->idle[source->rank].count ||
        !load_unpinned(walker->at + record_footprint(walker->word)))
        return end;
    return MAX(end, load_acquire(&channel_ring(merge->channel, walker->ring)->tail.seq));
}

/* Looks at whatever could outrank the first ring in the heap. */
static int challenge(struct merge *merge, struct source *first)
{
    bool vouched = first->walker.position.seq < first->vouched;
    uint64_t seen = vouched ? first->vouched : backlog_end(merge, first);
    int r = load_relaxed(&merge->signals->roster) == merge->roster
                ? look_at_idle(merge, first->rank + vouched)
                : merge_rebuild(merge);
    first->vouched = seen;
    return r;
}

static struct source *first_ready(const struct merge *merge)
{
    return merge->ready.count ? &merge->sources[merge->ready.entries[0].item] : NULL;
}

static NOINLINE int choose(struct merge *merge, struct source **taken)
{
    int r = !merge_is_current(merge) ? merge_rebuild(merge)
            : merge->ready.count     ? 0
                                     : look_at_idle(merge, 0);

    /* Each turn after the first has found an earlier message in a ring that was idle. */
    for (struct source *first; r == 0 && (first = first_ready(merge));) {
        r = challenge(merge, first);
        if (r == 0 && first == first_ready(merge) && first->walker.position.seq < first->vouched) {
            heap_pop(&merge->ready);
            *taken = first;
            return 0;
        }
    }
    return r < 0 ? r : -EAGAIN;
}

/* Whether the peeked message of a ring needs no look at the idle rings of its rank. */
static bool is_vouched(const struct merge *merge, const struct source *source)
{
    return !merge->idle[source->rank].count || source->walker.position.seq < source->vouched;
}

int merge_take(struct merge *merge, struct source **taken)
{
    struct source *source = *taken;
    if (!source)
        return choose(merge, taken);
    int r = peek(merge, source);
    if (r > 0) {
        bool stays = !merge->ready.count || heap_before(front_of(source), merge->ready.entries[0]);
        struct source *first = stays ? source : first_ready(merge);
        if (is_vouched(merge, first) && merge_idle_from(merge, first->rank + 1) &&
            merge_is_current(merge)) {
            if (!stays)
                heap_replace(&merge->ready, front_of(source));
            *taken = first;
            return 0;
        }
    }
    *taken = NULL;
    r = file(merge, source, r);
    return r < 0 ? r : choose(merge, taken);
}

uint64_t merge_ticket_limit(const struct merge *merge, const struct source *taken, uint64_t ticket)
{
    /* Tickets rise within a ring, so a bound on them also bounds the number of messages. */
    uint64_t vouched = merge->idle[taken->rank].count
                           ? MIN(excess(taken->vouched, taken->walker.position.seq), ALL_TICKETS)
                           : ALL_TICKETS;
    uint64_t limit = ticket + 1 + vouched;
    const struct heap_entry *rival = &merge->ready.entries[0];
    if (!merge->ready.count || rival->rank < taken->rank)
        return limit;
    return ticket_before(rival->ticket, limit) ? rival->ticket : limit;
}

void merge_watch(struct merge *merge, const struct source *taken)
{
    struct watch *watch = merge->watches;
    for (uint32_t ranks = merge->idle_ranks & ~1u << taken->rank; ranks; ranks &= ranks - 1) {
        const struct idle_list *list = &merge->idle[__builtin_ctz(ranks)];
        for (uint32_t i = 0; i < list->count; i++) {
            const struct walker *walker = &list->sources[i]->walker;
            /* As walker_still_idle(). A floor can take no block away from under a pin. */
            if (list->sources[i]->pinned != walker->unit + 1)
                *watch++ = (struct watch){ walker->floor,
                                           MIN(load_relaxed(walker->floor), walker->position.seq) };
            *watch++ = (struct watch){ walker->at, 0 };
        }
    }
    merge->watch_count = watch - merge->watches;
}

#include "shm/merge.h"

#define READ_AHEAD_MAX 1024

void merge_init(struct merge *merge, struct channel *channel, struct carver *memory)
{
    uint32_t slots = channel->geometry.max_producers, rings = slots * LANES;
    *merge = (struct merge){ .signals = channel->signals, .channel = channel };
    merge->rings = carve(memory, rings, sizeof *merge->rings);
    merge->ready.entries = carve(memory, rings, sizeof *merge->ready.entries);
    merge->sources = carve(memory, rings, sizeof *merge->sources);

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

static void make_ready(struct merge *merge, const struct source *source)
{
    const struct walker *walker = &source->walker;
    heap_push(&merge->ready, (struct heap_entry){ walker->ticket, source->rank, walker->ring });
}

int merge_put_back(struct merge *merge, struct source *source)
{
    int r = peek(merge, source);
    if (r > 0) {
        make_ready(merge, source);
    } else if (r == 0 && !source->closed) {
        struct idle_list *list = &merge->idle[source->rank];
        list->sources[list->count++] = source;
        merge->idle_ranks |= 1u << source->rank;
    }
    return MIN(r, 0);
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
        source->rank = channel->geometry.order == LANEBUS_ORDER_PRIORITY ? ring % LANES : 0;
        source->closed = !load_acquire(&channel->slots[ring / LANES].open);
        r = merge_put_back(merge, source);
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
                make_ready(merge, source);
            }
        }
        if (list->count == 0)
            merge->idle_ranks &= ~(1u << rank);
    }
    return 0;
}

/* The end of the messages that can be seen in a ring now, as far as it pays to look. */
static uint64_t read_ahead(struct merge *merge, const struct source *source)
{
    uint32_t idle = merge->idle[source->rank].count;
    if (idle <= MERGE_FEW_IDLE)
        return source->walker.position.seq + 1;
    struct walker scout = source->walker;
    uint64_t limit = scout.position.seq + MIN(16 * idle, READ_AHEAD_MAX);
    do
        walker_step(&scout);
    while (scout.position.seq < limit && walker_peek(&scout, merge->channel) > 0);
    return scout.position.seq;
}

/* Looks at whatever could outrank the first ring in the heap. */
static int challenge(struct merge *merge, struct source *first)
{
    bool vouched = first->walker.position.seq < first->vouched;
    uint64_t seen = vouched ? first->vouched : read_ahead(merge, first);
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

int merge_take(struct merge *merge, struct source **next)
{
    int r = !merge_is_current(merge) ? merge_rebuild(merge)
            : merge->ready.count     ? 0
                                     : look_at_idle(merge, 0);

    /* Each turn after the first has found an earlier message in a ring that was idle. */
    for (struct source *first; r == 0 && (first = first_ready(merge));) {
        r = challenge(merge, first);
        if (r == 0 && first == first_ready(merge) && first->walker.position.seq < first->vouched) {
            heap_pop(&merge->ready);
            *next = first;
            return 0;
        }
    }
    return r < 0 ? r : -EAGAIN;
}

#include "shm/trim.h"

static struct position left_in(const struct trim_ring *ring)
{
    return position_between(ring->walker->position, ring->end);
}

/* Brings one ring's walker into the heap, and its messages into `left`. */
static int enlist(const struct trim *trim, struct channel *channel, uint32_t index,
                  struct heap *heap, struct position *left)
{
    const struct trim_ring *ring = &trim->rings[index];
    int r = left_in(ring).seq ? walker_peek(ring->walker, channel) : 0;
    struct position here = left_in(ring);
    if (r > 0 && here.seq) {
        heap_push(heap, (struct heap_entry){ .ticket = ring->walker->ticket, .item = index });
        position_add(left, here);
    }
    return MIN(r, 0);
}

static bool within(struct position amount, struct position keep)
{
    return amount.seq <= keep.seq && amount.bytes <= keep.bytes;
}

int trim_to_newest(const struct trim *trim, struct channel *channel, struct position keep)
{
    /* No ring keeps more than all of them together, so most of the way is one jump. */
    struct position left = { 0 };
    for (uint32_t i = 0; i < trim->count; i++) {
        const struct trim_ring *ring = &trim->rings[i];
        uint64_t first_kept = MIN(excess(ring->end.seq, keep.seq), ring->stop);
        int r = walker_seek(ring->walker, channel, first_kept);
        if (r < 0)
            return r;
        position_add(&left, left_in(ring));
    }
    if (within(left, keep))
        return 0;

    struct heap heap = { .entries = trim->scratch };
    int r = 0;
    left = (struct position){ 0 };
    for (uint32_t i = 0; i < trim->count && r == 0; i++)
        r = enlist(trim, channel, i, &heap, &left);

    while (r == 0 && heap.count && !within(left, keep)) {
        uint32_t oldest = heap_pop(&heap).item;
        const struct trim_ring *ring = &trim->rings[oldest];
        if (ring->walker->position.seq >= ring->stop)
            break;
        left.seq -= left_in(ring).seq;
        left.bytes -= left_in(ring).bytes;
        walker_step(ring->walker);
        r = enlist(trim, channel, oldest, &heap, &left);
    }
    return r;
}

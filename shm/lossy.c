#include "shm/lossy.h"

/* Trims the rings of the lanes in a mask. */
static int trim_lanes(struct reader *reader, uint32_t lanes, struct position keep)
{
    struct merge *merge = &reader->merge;
    reader->trim.count = 0;
    for (uint32_t i = 0; i < merge->ring_count; i++) {
        uint32_t ring = merge->rings[i];
        if (lanes & 1u << ring % LANES)
            trim_add(&reader->trim, &merge->sources[ring].walker,
                     position_load(&channel_ring(reader->channel, ring)->tail));
    }
    return trim_to_newest(&reader->trim, reader->channel, keep);
}

static bool may_be_too_far_behind(const struct reader *reader)
{
    const struct geometry *g = &reader->channel->geometry;
    const struct merge *merge = &reader->merge;
    struct position total = { 0 };
    for (uint32_t i = 0; i < merge->ring_count; i++) {
        const struct walker *walker = &merge->sources[merge->rings[i]].walker;
        if (load_acquire(walker->floor) > walker->position.seq) /* which nobody announces */
            return true;
        struct position tail = position_load(&channel_ring(reader->channel, walker->ring)->tail);
        position_add(&total, position_between(walker->position, tail));
    }
    return total.seq > g->max_messages || total.bytes > g->max_bytes ||
           (reader->options.depth && total.seq > reader->options.depth);
}

int lossy_skip_ahead(struct reader *reader)
{
    const struct geometry *g = &reader->channel->geometry;
    if (!may_be_too_far_behind(reader))
        return 0;

    int r = 0;
    reader->taken = NULL;
    for (unsigned lane = 0; reader->options.depth && lane < LANES && r == 0; lane++)
        r = trim_lanes(reader, 1u << lane, (struct position){ reader->options.depth, UINT64_MAX });
    if (r == 0)
        r = trim_lanes(reader, ALL_LANES, (struct position){ g->max_messages, g->max_bytes });
    if (r == 0)
        r = merge_rebuild(&reader->merge);
    return r < 0 ? r : merge_take(&reader->merge, &reader->taken);
}

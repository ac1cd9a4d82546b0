/* A binary heap of rings, ordered by the message at the front of each. */
#pragma once

#include "shm/record.h"

struct heap_entry {
    uint64_t ticket;
    uint32_t rank; /* higher comes first, whatever the ticket */
    uint32_t item; /* the caller's name for the ring */
};

struct heap {
    struct heap_entry *entries; /* the first is the least */
    uint32_t count;
};

ALWAYS_INLINE bool heap_before(struct heap_entry a, struct heap_entry b)
{
    return a.rank != b.rank ? a.rank > b.rank : ticket_before(a.ticket, b.ticket);
}

static inline void heap_push(struct heap *heap, struct heap_entry entry)
{
    uint32_t hole = heap->count++;
    for (; hole > 0 && heap_before(entry, heap->entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap->entries[hole] = heap->entries[(hole - 1) / 2];
    heap->entries[hole] = entry;
}

/* Takes out the least, and puts `entry` in. */
static inline void heap_replace(struct heap *heap, struct heap_entry entry)
{
    struct heap_entry *entries = heap->entries;
    uint32_t hole = 0, count = heap->count;
    for (uint32_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < count && heap_before(entries[child + 1], entries[child]);
        if (!heap_before(entries[child], entry))
            break;
        entries[hole] = entries[child];
    }
    entries[hole] = entry;
}

static inline struct heap_entry heap_pop(struct heap *heap)
{
    struct heap_entry least = heap->entries[0], last = heap->entries[--heap->count];
    heap_replace(heap, last);
    return least;
}

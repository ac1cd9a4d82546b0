/* Cuts the private arrays of a producer or consumer from one zeroed allocation, made at its open.
 * They are sized for the channel's limits; pages that are never touched cost nothing. */
#pragma once

#include "shm/base.h"

#ifdef LANEBUS_FUZZING
#include "tests/fuzz/gaps.h"
#endif

/* With `base` NULL it only measures: `used` is then the size to allocate. */
struct carver {
    char *base;
    size_t used;
};

static inline void *carve(struct carver *carver, size_t count, size_t size)
{
    void *array = carver->base ? carver->base + carver->used : NULL;
    carver->used += align_up(count * size, CACHE_LINE);
#ifdef LANEBUS_FUZZING
    carver->used += GAP_SIZE;
    if (array)
        gap_poison((char *)array + count * size);
#endif
    return array;
}

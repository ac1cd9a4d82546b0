/* Short-lived memory for the large and mostly untouched arrays of a census or a writer. */
#pragma once

#include <sys/mman.h>

#include "daemon/log.h"
#include "shm/carve.h"

/* Turns a carver that has measured into one that carves. */
static inline int scratch_map(struct carver *memory, size_t *size)
{
    *size = memory->used;
    void *base = mmap(NULL, *size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *memory = (struct carver){ .base = base == MAP_FAILED ? NULL : base };
    return memory->base ? 0 : daemon_out_of_memory();
}

static inline void scratch_unmap(const struct carver *memory, size_t size)
{
    if (memory->base)
        munmap(memory->base, size);
}

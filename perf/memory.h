/* perf/memory.h: allocations that end the process if they fail. Release them with free(). */
#pragma once

#include <stddef.h>

#define CACHE_LINE 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Zeroed, and aligned to a cache line. */
void *allocate(size_t size);

__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);

#include "tests/fuzz/gaps.h"

#include <sanitizer/asan_interface.h>

#include "tests/fuzz/fuzz.h"

/* A list, since the arrays are too large to clear all of their shadow. */
static _Thread_local const char *gaps[512];
static _Thread_local size_t gap_count;

void gap_poison(const char *start)
{
    require(gap_count < COUNT_OF(gaps));
    gaps[gap_count++] = start;
    __asan_poison_memory_region(start, GAP_SIZE);
}

void gaps_lift(const char *start, size_t size)
{
    for (size_t i = gap_count; i-- > 0;) {
        if ((uintptr_t)gaps[i] - (uintptr_t)start < size) {
            __asan_unpoison_memory_region(gaps[i], GAP_SIZE);
            gaps[i] = gaps[--gap_count];
        }
    }
}

/* Counts the allocations of a program, by replacing its allocator. Only its main file includes
 * this. */
#ifndef TESTS_SUPPORT_ALLOCATIONS_H
#define TESTS_SUPPORT_ALLOCATIONS_H

#include "tests/support/check.h"

#include <stdlib.h>

static volatile size_t allocations;

#if SANITIZED
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);
void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    (void)memory, (void)size;
    allocations++;
}
#else
#define COUNTED(function, libc_function, parameters, arguments)                                    \
    void *libc_function parameters;                                                                \
    void *function parameters                                                                      \
    {                                                                                              \
        allocations++;                                                                             \
        return libc_function arguments;                                                            \
    }

COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t nmemb, size_t size), (nmemb, size))
COUNTED(realloc, __libc_realloc, (void *ptr, size_t size), (ptr, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
#endif

#endif

#include "perf/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t size)
{
    void *memory = aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
    if (!memory)
        err(EXIT_FAILURE, "cannot allocate %zu bytes", size);
    return memset(memory, 0, size);
}

char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (length < 0)
        err(EXIT_FAILURE, "cannot format \"%s\"", pattern);
    return text;
}

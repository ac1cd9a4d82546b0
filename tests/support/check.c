#include "tests/support/check.h"

#include <errno.h>
#include <lanebus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    if (gettid() == getpid())
        _fail(file, line);
    abort();
}

void check_system(long result, const char *call, const char *file, int line)
{
    if (result < 0)
        fail_at(file, line, "%s: %s", call, strerror(errno));
}

static const char *result_name(long result)
{
    const char *name = result < 0 ? strerrorname_np((int)-result) : "no error";
    return name ? name : "unknown";
}

void check_result(long result, long expected, const char *call, const char *file, int line)
{
    if (result != expected)
        fail_at(file, line, "%s returned %ld (%s), not %ld (%s); last error: %s", call, result,
                result_name(result), expected, result_name(expected), lanebus_last_error());
}

void check_contains(const char *text, const char *const parts[], const char *file, int line)
{
    for (; *parts; parts++)
        if (!strstr(text, *parts))
            fail_at(file, line, "\"%s\" is missing from \"%s\"", *parts, text);
}

#include "cli/report.h"

#include <errno.h>
#include <lanebus.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/escape.h"
#include "shm/base.h"

#define WARNING_INTERVAL_NS (5 * NS_PER_S)

void report(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    if (vasprintf(&text, format, values) < 0)
        text = NULL;
    va_end(values);

    const char *shown = text ? text : "out of memory";
    flockfile(stderr);
    fputs("lanebus: ", stderr);
    escape_write(stderr, shown, strlen(shown));
    fputc('\n', stderr);
    funlockfile(stderr);
    free(text);
}

int status_of(int result)
{
    if (result >= 0)
        return EXIT_SUCCESS;
    report("%s", lanebus_last_error());
    /* The library holds the rules for names and values, and those came from the command line. */
    return result == -EINVAL ? EXIT_MISUSE : EXIT_FAILURE;
}

int out_of_memory(void)
{
    report("out of memory");
    return EXIT_FAILURE;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool warning_is_due(struct warning *warning, uint64_t count, bool last)
{
    if (count == warning->reported)
        return false;
    int64_t now = lanebus_now();
    if (now < warning->quiet_until_ns && !last)
        return false;
    *warning = (struct warning){ .reported = count, .quiet_until_ns = now + WARNING_INTERVAL_NS };
    return true;
}

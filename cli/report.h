/* Tells the user what went wrong, on stderr, and picks the exit status. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Beside EXIT_SUCCESS and EXIT_FAILURE: the command line itself is wrong. */
#define EXIT_MISUSE 2

/* Writes one line, escaped, since it may quote a name or an argument. */
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Turns the result of a library call into an exit status, and reports a failure. */
int status_of(int result);

/* Reports a failed allocation, and returns EXIT_FAILURE. */
int out_of_memory(void);

/* The ending of a noun that follows `count`. */
const char *plural(uint64_t count);

/* Paces the warnings about a growing count, so that a steady loss does not flood stderr. */
struct warning {
    uint64_t reported;
    int64_t quiet_until_ns;
};

/* Whether to report `count` now: it has grown, and the latest report is old or this is the last. */
bool warning_is_due(struct warning *warning, uint64_t count, bool last);

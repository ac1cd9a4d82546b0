/* What libFuzzer calls, and how a target says that a promise was broken. */
#pragma once

#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lanebus.h"
#include "shm/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Through the sanitizer, since stderr is closed to keep the daemon's log out of the way. */
static inline _Noreturn void fuzz_fail(const char *file, int line, const char *condition)
{
    char text[2048];
    snprintf(text, sizeof text, "%s:%d: %s is false; the last error was: %s", file, line, condition,
             lanebus_last_error());
    __sanitizer_report_error_summary(text);
    abort();
}

#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* One of the further arguments, chosen by any number. */
#define pick(type, choice, ...)                                                                    \
    ((type const[]){ __VA_ARGS__ })[(choice) % COUNT_OF(((type const[]){ __VA_ARGS__ }))]

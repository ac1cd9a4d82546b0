/* Shifts the date that a process reads, and never the machine's. The shift is a number of seconds
 * in a file that all such processes map, so one store steps the date for them all at once. */
#ifndef TESTS_CLOCK_SHIM_H
#define TESTS_CLOCK_SHIM_H

#include <stdatomic.h>
#include <stdint.h>

/* Names that file to a process that has the shim preloaded. */
#define CLOCK_SHIFT_VARIABLE "TEST_CLOCK_SHIFT"

/* Makes this process follow the file, which is created if need be. NULL on failure. */
_Atomic int64_t *clock_follow(const char *path);

#endif

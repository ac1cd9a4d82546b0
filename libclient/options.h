/* Copies structs that start with `size` between a caller's version and this library's. */
#pragma once

#include "lanebus.h"

/* NULL or a shorter struct reads as zero-filled; a longer one passes if the excess is zero. */
int options_read(void *ours, size_t our_size, const void *theirs, const char *what);

/* Also checks the values. */
int options_read_settings(struct lanebus_settings *ours, const struct lanebus_settings *theirs);

/* Writes as much as the caller's `size` has room for. */
void options_write_settings(struct lanebus_settings *theirs, const struct lanebus_settings *ours);

int options_check_timeout(const char *what, int64_t ns);

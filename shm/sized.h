/* Copies a struct that starts with `size` from a caller's version to this library's. */
#pragma once

#include <stddef.h>

/* NULL or a shorter struct reads as zero-filled; a longer one passes if the excess is zero. */
int sized_read(void *ours, size_t our_size, const void *theirs, const char *what);

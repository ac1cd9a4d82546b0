/* Remembers at least the latest SEEN_LEAST ids. Zeros are an empty set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cli/bridge/digest.h"

enum { SEEN_LEAST = 32768, SEEN_SLOTS = 2 * SEEN_LEAST };

/* Two hash tables: when the newer is half full, the older is emptied and takes its place. */
struct seen {
    struct digest tables[2][SEEN_SLOTS];
    size_t newer, count;
};

bool seen_has(const struct seen *seen, struct digest id);
void seen_add(struct seen *seen, struct digest id);

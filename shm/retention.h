/* Raises floors past the messages that nobody wants any more, which makes their blocks reusable.
 * A message is wanted while it is stored, is in the history, or is less than a channel ahead of a
 * lossy consumer that has not read it. */
#pragma once

#include "shm/census.h"

enum retention {
    KEEP_ALL_WANTED,
    KEEP_ONLY_STORED, /* when memory has run out */
};

/* Finds the fronts first. */
int retention_release(struct census *census, enum retention retention);

/* Writes the answer to a stat (see control.h), a channel at a time, so that others get their turns.
 * A file holds a listing of any size, and costs the daemon no waiting. */
#pragma once

#include "daemon/access.h"

struct listing;

/* Of one channel, or if `only` is NULL of all that the caller may receive from. */
int listing_begin(const struct registry *registry, const struct caller *caller, struct hosted *only,
                  struct listing **out);

/* Returns 1 while there is more to do. With 0, it gives the file and the count of its channels. */
int listing_step(struct listing *listing, int *fd, uint64_t *count);

/* Accepts NULL. */
void listing_free(struct listing **listing);

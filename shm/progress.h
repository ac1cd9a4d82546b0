/* Moves a reader's cursors after its walkers, and counts what it has lost on the way. */
#pragma once

#include "shm/reader.h"

/* Around a step over one expired message, which a peer may have passed first. */
void progress_before_expiry(struct reader *reader);
void progress_after_expiry(struct reader *reader, bool has_passed);

/* The losses that no message has reported yet, whichever worker or daemon counted them. */
uint64_t progress_take_untold(struct reader *reader);

/* Steps over the peeked message of a ring. Returns whether this reader thereby passed a live one:
 * not if it is history, or if the shared cursor is past it already. */
bool progress_step(struct reader *reader, struct source *source);

/* Counts what walkers have jumped over: dropped by producers, or left behind by a
 * lossy consumer. */
void progress_skips(struct reader *reader);

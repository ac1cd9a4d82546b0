/* Under confirm=yes: what has become of one producer's messages. */
#pragma once

#include "shm/writer.h"

/* Where its last finished wait ended. */
struct confirmation {
    uint64_t since[LANES];
    uint64_t failures_seen;
};

/* Forgets all that was sent so far. */
void confirmation_restart(struct confirmation *confirmation, const struct writer *writer);

/* 0: all is acknowledged. -ECOMM: the rest never will be. -EAGAIN: not yet. These set no text. */
int confirmation_check(const struct confirmation *confirmation, const struct writer *writer);

/* The end of the latest message before `end` in a ring that was stored for no subscription that
 * acknowledges: for the history, say, or as the last consumer left. 0 if there is none. */
uint64_t confirmation_last_unheld(const struct channel *channel, uint32_t ring, uint64_t end);

/* Each writes at most `capacity`, and returns how many: the failures that the daemon has logged,
 * and the subscriptions that have yet to acknowledge. */
size_t confirmation_failures(const struct confirmation *confirmation, const struct writer *writer,
                             struct lanebus_failure *failures, size_t capacity);
size_t confirmation_pending(const struct confirmation *confirmation, const struct writer *writer,
                            struct lanebus_failure *failures, size_t capacity);

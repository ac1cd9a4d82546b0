/* A consumer's arrival in a channel, and its departure.
 *
 * Joining: set the cursors to the tails, show the state, fence, and move the cursors to the tails
 *          again. A consumer that stops half way is a stopped consumer like any other, and
 *          producers count it as a listener only once it has finished. */
#pragma once

#include "shm/channel.h"

/* `state` is HOLDS or LOSSY, perhaps with REPLAYING. Afterwards the subscription starts at the
 * `seq` of its cursors, and the caller calls subscription_ready(). */
void subscription_join(struct channel *channel, uint32_t slot, uint32_t state);
void subscription_ready(struct channel *channel, uint32_t slot);

/* Also lets go of its pins. May be repeated. */
void subscription_leave(struct channel *channel, uint32_t slot);

/* The losses that it has met, and the discarded sends that no later message has told it of yet. */
uint64_t subscription_missed(const struct channel *channel, uint32_t slot);

/* The arrival of a subscription or a consumer in a channel, and its departure.
 *
 * Joining: set the cursors to the tails, show the state, fence, move the cursors to the tails
 *          again, and become READY by CAS. Whoever stops half way is a stopped consumer like any
 *          other, but producers count it as a listener only once it is READY.
 * No gaps: a producer that stops storing, because nobody is READY, marks those that are joining.
 *          Their CAS fails and they move again, past its last message. So no subscription gets a
 *          message from before a send of that producer that went unheard. */
#pragma once

#include "shm/channel.h"

/* `state` is HOLDS, perhaps with LEASED, or LOSSY. The subscription then starts at its cursors, and
 * is REPLAYING if the channel has history. */
void subscription_join(struct channel *channel, uint32_t slot, uint32_t state);
void subscription_end_replay(struct channel *channel, uint32_t slot);
void subscription_leave(struct channel *channel, uint32_t slot);

/* For a producer: whether any is READY. `has_stored`: it was last told that somebody listens. */
bool subscription_any_listens(const struct channel *channel, bool has_stored);

/* Sets a consumer's enum consumer_state. */
void consumer_announce(struct channel *channel, uint32_t slot, uint32_t state);

/* Lets go of its pins and its doorbell too. May be repeated. */
void consumer_leave(struct channel *channel, uint32_t slot);

/* Before a step that may lose messages, and after it with those that it did lose. For a consumer
 * that dies in between, the daemon counts what was declared. */
void consumer_declare_loss(struct consumer_slot *consumer, uint64_t missed, uint64_t expired);
void consumer_count_loss(struct consumer_slot *consumer, struct subscription *subscription,
                         uint64_t missed, uint64_t expired);

/* The losses that it has met, and the sends that were discarded since it began. */
uint64_t subscription_missed(const struct channel *channel, uint32_t slot);

struct lanebus_failure subscription_identity(const struct channel *channel, uint32_t slot);

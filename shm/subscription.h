/* The arrival of a subscription or a consumer in a channel, and its departure.
 *
 * Joining: set the cursors to the tails, show the state, fence, and move the cursors to the tails
 *          again. Whoever stops half way is a stopped consumer like any other, and producers count
 *          it as a listener only once it has finished. */
#pragma once

#include "shm/channel.h"

/* `state` is HOLDS, perhaps with LEASED, or LOSSY. The subscription then starts at its cursors, and
 * is REPLAYING if the channel has history. The caller calls subscription_ready(). */
void subscription_join(struct channel *channel, uint32_t slot, uint32_t state);
void subscription_end_replay(struct channel *channel, uint32_t slot);
void subscription_ready(struct channel *channel, uint32_t slot);
void subscription_leave(struct channel *channel, uint32_t slot);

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

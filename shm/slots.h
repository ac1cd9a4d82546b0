/* Brings a channel's memory and its slots into use, and back out of it. These are the daemon's
 * steps: it alone decides who gets a slot, and knows when the holder is gone. */
#pragma once

#include "shm/channel.h"

/* Backs what every channel needs, or all of a real-time one. */
int slots_format(struct channel *channel);

/* Publishes the settings that can change. */
void slots_set_live(struct channel *channel, const struct lanebus_settings *settings);
void slots_mark_deleted(struct channel *channel);

/* For a channel with a peer that cannot call membarrier, or must not be disturbed by it. */
void slots_force_fences(struct channel *channel);

/* Slots come into use in rising order. */
int slots_open_producer(struct channel *channel, uint32_t slot);
int slots_open_consumer(struct channel *channel, uint32_t slot);
int slots_open_subscription(struct channel *channel, uint32_t slot,
                            const struct lanebus_failure *identity);

/* For a daemon that takes a channel over: learns which slots are backed, and makes sure of it. */
int slots_adopt(struct channel *channel);

/* The producer has closed or died, at any step. */
int slots_close_producer(struct channel *channel, uint32_t slot);

/* Makes every peer look again, and wakes the producers that wait. */
void slots_announce(struct channel *channel);

/* After the memory was wiped, and no word shows any more who sleeps. */
void slots_wake_unannounced(struct channel *channel);

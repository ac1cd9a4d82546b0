/* Keeps a channel's journal, on a thread of its own that waits for the disk.
 *
 * Each turn copies all that has been sent, syncs once, and releases every producer that waits: that
 * is the group commit. Progress is added ten times a second while it changes, and after an eighth
 * of a channelful. Shared memory holds all that is live, so one remedy serves for a journal that
 * has grown, one that has failed, and one that a dead daemon left: write a checkpoint, and rename
 * it over the old file. */
#pragma once

#include "daemon/hosted.h"
#include "daemon/store.h"

/* Writes the first checkpoint. If that fails, the recorder runs all the same, and keeps trying. */
int recorder_start(struct hosted *hosted, struct store *store);

/* These accept a channel that does not persist. */

/* Puts the channel's present settings, subscriptions and messages on disk. Call it at once after a
 * change to the first two. */
int recorder_sync(struct hosted *hosted);

/* `is_final`: no consumer is attached, or will be until the next daemon. Returns whether all is on
 * disk. */
bool recorder_stop(struct hosted *hosted, bool is_final);

void recorder_describe(const struct hosted *hosted, struct lanebus_channel_stat *stat);

/* Tells a stream from a conversation, by the bursts in which messages come.
 *
 * A consumer that has caught up with a stream pauses, to let it get ahead again instead of pulling
 * at each line while it is written. In a conversation that would only add latency, so a pause is
 * never more than a small part of the time for which messages have come without a lull. A stream
 * that is pulled at slows down until it looks like a conversation, so now and then a pause tests
 * for one. */
#pragma once

#include "shm/base.h"

struct pace {
    uint32_t burst; /* messages since a receive last found none */
    uint32_t mean_burst;
    uint32_t short_bursts, next_test; /* counted since the last long one */
    uint64_t untimed;                 /* messages since `timed_at` */
    int64_t timed_at, flowing_since;
};

/* When a receive finds nothing after a burst. Returns whether this is a stream. */
bool pace_end_burst(struct pace *pace);

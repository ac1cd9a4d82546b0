/* Tells a stream from a conversation, by the bursts in which messages come.
 *
 * A consumer that has caught up with a stream pauses, to let it get ahead again instead of pulling
 * at each line while it is written. In a conversation that would only add latency. A stream that is
 * pulled at slows down until it looks like a conversation, so now and then a pause tests for one.
 */
#pragma once

#include "shm/base.h"

#define PACE_CONVERSATION_BURST 3
#define PACE_PAUSES_PER_MESSAGE 8
#define PACE_PAUSES_MAX         128
#define PACE_TORRENT_PAUSES_MAX 512 /* one for each message, if they come faster than that */
#define PACE_TEST_INTERVAL_MIN  16
#define PACE_TEST_INTERVAL_MAX  4096
#define PACE_STREAM_MEAN        8

struct pace {
    uint32_t burst; /* messages since a receive last found none */
    uint32_t mean_burst;
    uint32_t short_bursts, next_test; /* counted since the last long one */
};

/* When a receive finds nothing. Returns whether this is a stream. */
static inline bool pace_end_burst(struct pace *pace)
{
    uint32_t burst = MIN(pace->burst, PACE_TORRENT_PAUSES_MAX), pauses = 0;
    if (burst > PACE_CONVERSATION_BURST) {
        pauses = MAX(MIN(burst * PACE_PAUSES_PER_MESSAGE, PACE_PAUSES_MAX), burst);
        pace->short_bursts = 0;
        pace->next_test = PACE_TEST_INTERVAL_MIN;
    } else if (burst > 0 && ++pace->short_bursts >= MAX(pace->next_test, PACE_TEST_INTERVAL_MIN)) {
        pauses = PACE_PAUSES_MAX;
        pace->next_test = MIN(2 * pace->short_bursts, PACE_TEST_INTERVAL_MAX);
        pace->short_bursts = 0;
    }
    if (burst > 0)
        pace->mean_burst = (3 * pace->mean_burst + MIN(burst, 8 * PACE_STREAM_MEAN)) / 4;
    pace->burst = 0;
    while (pauses-- > 0)
        cpu_relax();
    return pace->mean_burst >= PACE_STREAM_MEAN;
}

#include "libclient/pace.h"

#define CONVERSATION_BURST 3
#define STREAM_MEAN_BURST  8

/* Messages that come faster than one to a pause get one each, up to the second limit. */
#define PAUSES_PER_MESSAGE 8
#define PAUSES_USUAL       128
#define PAUSES_MAX         512

#define TEST_INTERVAL_MIN 16
#define TEST_INTERVAL_MAX 4096

/* A lull is time that the messages do not explain. */
#define LULL_NS           (20 * NS_PER_US)
#define NS_PER_MESSAGE    100
#define FLOW_NS_PER_PAUSE 400

static uint32_t pauses_wanted(struct pace *pace, uint32_t burst)
{
    if (burst > CONVERSATION_BURST) {
        pace->short_bursts = 0;
        pace->next_test = TEST_INTERVAL_MIN;
        return MAX(MIN(burst * PAUSES_PER_MESSAGE, PAUSES_USUAL), burst);
    }
    if (++pace->short_bursts < MAX(pace->next_test, TEST_INTERVAL_MIN))
        return 0;
    pace->next_test = MIN(2 * pace->short_bursts, TEST_INTERVAL_MAX);
    pace->short_bursts = 0;
    return PAUSES_USUAL;
}

static void pause_in_flow(struct pace *pace, uint32_t wanted)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if ((uint64_t)(now - pace->timed_at) > LULL_NS + pace->untimed * NS_PER_MESSAGE)
        pace->flowing_since = now;
    cpu_pause(MIN(wanted, (now - pace->flowing_since) / FLOW_NS_PER_PAUSE));
    pace->timed_at = clock_ns(CLOCK_MONOTONIC);
    pace->untimed = 0;
}

bool pace_end_burst(struct pace *pace)
{
    uint32_t burst = MIN(pace->burst, PAUSES_MAX), wanted = pauses_wanted(pace, burst);
    pace->mean_burst = (3 * pace->mean_burst + MIN(burst, 8 * STREAM_MEAN_BURST)) / 4;
    pace->untimed += pace->burst;
    pace->burst = 0;
    if (wanted)
        pause_in_flow(pace, wanted);
    return pace->mean_burst >= STREAM_MEAN_BURST;
}

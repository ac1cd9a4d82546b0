#include "libclient/pressure.h"

#define MESSAGES_PER_PAUSE 32
#define PAUSES_MAX         256

/* Only a producer that runs out of budget again and again takes a nap. */
#define PRESSING_NS        (500 * NS_PER_US)
#define PRESSES_BEFORE_NAP 2

/* A nap has to end before even the quickest consumer has taken the backlog. */
#define QUICKEST_NS_PER_MESSAGE 4
#define QUICKEST_BYTES_PER_NS   100
#define TIMER_SLACK_NS          (50 * NS_PER_US)
#define NAP_MIN_NS              (50 * NS_PER_US)
#define NAP_MAX_NS              (250 * NS_PER_US)

bool pressure_is_high(const struct census *census)
{
    const struct geometry *g = &census->channel->geometry;
    return census->total.seq > g->max_messages / 4 * 3 ||
           census->total.bytes > g->max_bytes / 4 * 3;
}

uint32_t pressure_pauses(const struct census *census)
{
    return MIN(MAX(census->total.seq / MESSAGES_PER_PAUSE, 1), PAUSES_MAX);
}

static int64_t longest_nap(struct position backlog)
{
    uint64_t taking_ns =
        backlog.seq * QUICKEST_NS_PER_MESSAGE + backlog.bytes / QUICKEST_BYTES_PER_NS;
    return (int64_t)MIN(excess(taking_ns, TIMER_SLACK_NS), NAP_MAX_NS);
}

void pressure_relieve(struct pressure *pressure, const struct census *census, int64_t timeout_ns)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC), nap_ns = longest_nap(census->total);
    pressure->presses = now - pressure->pressed_at < PRESSING_NS ? pressure->presses + 1 : 0;
    pressure->pressed_at = now;
    if (pressure->presses >= PRESSES_BEFORE_NAP && nap_ns >= NAP_MIN_NS &&
        timeout_ns >= NS_PER_MS) {
        nanosleep(&(struct timespec){ .tv_nsec = nap_ns }, NULL);
        return;
    }
    cpu_pause(pressure_pauses(census));
}

/* perf/workloads/meter.h: counts messages in bursts, for the workloads whose figure is a rate. */
#pragma once

#include <sys/param.h>

#include "perf/clock.h"
#include "perf/player.h"

/* Messages between two looks at the clock: enough to hide its cost, too few to overrun the end. */
static inline size_t burst_length(const struct player *player)
{
    const struct shape *shape = &player->run->shape;
    return shape->burst ? shape->burst : MIN(1024, 1 + (1 << 20) / shape->size);
}

/* Counts the bursts that end after the warm-up. */
struct meter {
    uint64_t messages;
    int64_t now;
};

static inline void meter_add_burst(struct meter *meter, const struct player *player)
{
    meter->now = clock_now();
    if (meter->now > player->measure_from)
        meter->messages += burst_length(player);
}

static inline void meter_report(const struct meter *meter, struct player *player)
{
    double microseconds = (double)(meter->now - player->measure_from) / MICROSECOND;
    player_report(player, (double)meter->messages / microseconds);
}

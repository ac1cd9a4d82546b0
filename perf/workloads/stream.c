/* perf/workloads/stream.c: the rate at which messages arrive when producers send flat out. */
#include <sys/param.h>

#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* Messages between two looks at the clock: enough to hide its cost, too few to overrun the end. */
static size_t burst_length(const struct player *player)
{
    return MIN(1024, 1 + (1 << 20) / player->run->shape.size);
}

/* Counts the bursts that end after the warm-up. */
struct meter {
    uint64_t messages;
    int64_t now;
};

static void meter_add_burst(struct meter *meter, const struct player *player)
{
    meter->now = clock_now();
    if (meter->now > player->measure_from)
        meter->messages += burst_length(player);
}

static void meter_report(const struct meter *meter, struct player *player)
{
    double microseconds = (double)(meter->now - player->measure_from) / MICROSECOND;
    player_report(player, (double)meter->messages / microseconds);
}

static void produce(struct player *player)
{
    size_t burst = burst_length(player);
    struct meter meter = { 0 };
    while (meter.now < player->end) {
        player_send(player, burst);
        meter_add_burst(&meter, player);
    }
    if (player->run->shape.overflow) /* few messages arrive, so the sends are what counts */
        meter_report(&meter, player);
    player_promise_total(player, burst);
    player_send(player, burst);
}

/* What is left must be the newest messages, and the reported losses must cover all the others. */
static void check_survivors(struct player *player)
{
    clock_sleep_until(player->end);
    while (player_expects_more(player))
        player_receive(player, 1);
}

static void consume(struct player *player)
{
    if (player->run->shape.overflow) {
        check_survivors(player);
        return;
    }
    struct meter meter = { 0 };
    while (player_expects_more(player)) {
        player_receive(player, burst_length(player));
        meter_add_burst(&meter, player);
    }
    meter_report(&meter, player);
}

const struct workload stream_workload = {
    .unit = "M/s",
    .is_rate = true,
    .produce = produce,
    .consume = consume,
};

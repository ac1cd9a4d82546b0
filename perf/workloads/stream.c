/* perf/workloads/stream.c: the rate at which messages arrive when producers send flat out. */
#include "perf/workload.h"
#include "perf/workloads/meter.h"

static void produce(struct player *player)
{
    size_t burst = burst_length(player);
    struct meter meter = { 0 };
    while (meter.now < player->end) {
        player_send(player, burst);
        meter_add_burst(&meter, player);
    }
    if (shape_loses_messages(&player->run->shape)) /* then the sends are what counts */
        meter_report(&meter, player);
    player_promise_total(player, burst);
    player_send(player, burst);
}

/* The newest message must arrive, and the reported losses must cover all the others. */
static void check_survivors(struct player *player)
{
    if (player->run->shape.overflow)
        clock_sleep_until(player->end);
    while (player_expects_more(player))
        player_receive(player, 1);
}

static void consume(struct player *player)
{
    if (shape_loses_messages(&player->run->shape)) {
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
    .topologies = ANY_TOPOLOGY,
    .produce = produce,
    .consume = consume,
};

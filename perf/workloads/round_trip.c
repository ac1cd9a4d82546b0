/* perf/workloads/round_trip.c: the mean time of a message and its reply, back to back. */
#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* Between two looks at the clock, whose cost would show in the fastest trips. */
#define TRIPS_PER_BURST 64

static void make_burst(struct player *player)
{
    for (int i = 0; i < TRIPS_PER_BURST; i++) {
        player_send(player, 1);
        player_receive(player, 1);
    }
}

static void ask(struct player *player)
{
    while (clock_now() < player->measure_from)
        make_burst(player);

    int64_t start = clock_now(), now;
    uint64_t trips = 0;
    do {
        make_burst(player);
        trips += TRIPS_PER_BURST;
    } while ((now = clock_now()) < player->end);
    player_report(player, (double)(now - start) / (double)trips);

    player_promise_total(player, TRIPS_PER_BURST);
    make_burst(player);
}

static void answer(struct player *player)
{
    while (player_expects_more(player)) {
        player_receive(player, 1);
        player_send(player, 1);
    }
}

const struct workload round_trip_workload = {
    .unit = "ns",
    .replies = true,
    .produce = ask,
    .consume = answer,
};

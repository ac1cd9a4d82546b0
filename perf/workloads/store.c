/* perf/workloads/store.c: the rate at which a fixed amount is stored, and then read back. */
#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* Returns millions of messages a second. */
static double move_all(struct player *player, void (*move)(struct player *, size_t))
{
    size_t count = shape_message_count(&player->run->shape);
    int64_t start = clock_now();
    move(player, count);
    return (double)count * MICROSECOND / (double)(clock_now() - start);
}

static void store(struct player *player)
{
    double rate = move_all(player, player_send);
    if (player->run->workload == &record_workload)
        player_report(player, rate);
    player_meet(player);
    player_meet(player); /* asleep: the probe that follows would spin */
}

static void read_back(struct player *player)
{
    player_meet(player);
    double rate = move_all(player, player_receive);
    if (player->run->workload == &replay_workload)
        player_report(player, rate);
    player_meet(player);
}

const struct workload record_workload = {
    .unit = "M/s",
    .is_rate = true,
    .produce = store,
    .consume = read_back,
};

const struct workload replay_workload = {
    .unit = "M/s",
    .is_rate = true,
    .produce = store,
    .consume = read_back,
};

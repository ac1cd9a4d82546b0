/* perf/workloads/durable_send.c: the time of one send that returns when its message is on disk.
 * The consumer checks the messages between bursts, so that no timed send has to wake it. */
#include "perf/workload.h"
#include "perf/workloads/meter.h"

static void have_messages_checked(struct player *player)
{
    player->board->announced = tally_count(&player->sent);
    player_meet(player);
    player_meet(player);
}

static int64_t send_one(struct player *player)
{
    int64_t start = clock_now();
    player_send(player, 1);
    int64_t time = clock_now() - start;
    if (tally_count(&player->sent) % burst_length(player) == 0)
        have_messages_checked(player);
    return time;
}

static void produce(struct player *player)
{
    player_sample_times(player, send_one);
    player_promise_total(player, 0);
    have_messages_checked(player);
}

static void consume(struct player *player)
{
    for (bool is_last = false; !is_last;) {
        player_meet(player);
        is_last = player->board->promises > 0;
        player_receive(player, player->board->announced - tally_count(&player->received));
        player_meet(player);
    }
    tally_verify_jobs(player->received.digest, player->board->promised);
}

const struct workload durable_send_workload = {
    .unit = "us",
    .ignores_placement = true,
    .produce = produce,
    .consume = consume,
};

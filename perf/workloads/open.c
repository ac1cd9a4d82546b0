/* perf/workloads/open.c: the time to open one more end of a link that exists. */
#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* Each returns how long its open took. */
static int64_t cycle_sender(struct player *player)
{
    const struct transport *transport = player->run->transport;
    int64_t start = clock_now();
    struct sender *sender = transport->open_sender(&player->link);
    int64_t time = clock_now() - start;
    transport->close_sender(sender);
    return time;
}

static int64_t cycle_receiver(struct player *player)
{
    const struct transport *transport = player->run->transport;
    int64_t start = clock_now();
    struct receiver *receiver = transport->open_receiver(&player->link);
    int64_t time = clock_now() - start;
    transport->close_receiver(receiver);
    return time;
}

static void open_senders(struct player *player)
{
    player_sample_times(player, cycle_sender);
}

static void open_receivers(struct player *player)
{
    player_sample_times(player, cycle_receiver);
}

static void stand_by(struct player *player)
{
    clock_sleep_until(player->end);
}

const struct workload open_sender_workload = {
    .unit = "us",
    .produce = open_senders,
    .consume = stand_by,
};

const struct workload open_receiver_workload = {
    .unit = "us",
    .produce = stand_by,
    .consume = open_receivers,
};

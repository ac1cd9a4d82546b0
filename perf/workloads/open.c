/* perf/workloads/open.c: the time to open one more end of a link that exists. */
#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* Each returns how long its open took. */
static int64_t cycle_sender(const struct transport *transport, const struct link *link)
{
    int64_t start = clock_now();
    struct sender *sender = transport->open_sender(link);
    int64_t time = clock_now() - start;
    transport->close_sender(sender);
    return time;
}

static int64_t cycle_receiver(const struct transport *transport, const struct link *link)
{
    int64_t start = clock_now();
    struct receiver *receiver = transport->open_receiver(link);
    int64_t time = clock_now() - start;
    transport->close_receiver(receiver);
    return time;
}

static void repeat(struct player *player,
                   int64_t (*cycle)(const struct transport *, const struct link *))
{
    while (clock_now() < player->measure_from)
        cycle(player->run->transport, &player->link);
    do
        player_sample(player, (double)cycle(player->run->transport, &player->link) / MICROSECOND);
    while (clock_now() < player->end);
}

static void open_senders(struct player *player)
{
    repeat(player, cycle_sender);
}

static void open_receivers(struct player *player)
{
    repeat(player, cycle_receiver);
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

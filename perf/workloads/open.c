/* perf/workloads/open.c: the time to open one more end of a link that exists, and to close it. */
#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

struct cycle {
    int64_t open_ns, close_ns;
};

/* Opens and closes an end of the kind that the player has. */
static struct cycle cycle_end(struct player *player)
{
    const struct transport *transport = player->run->transport;
    int64_t start = clock_now(), opened;
    if (player->sender) {
        struct sender *sender = transport->open_sender(&player->link);
        opened = clock_now();
        transport->close_sender(sender);
    } else {
        struct receiver *receiver = transport->open_receiver(&player->link);
        opened = clock_now();
        transport->close_receiver(receiver);
    }
    return (struct cycle){ opened - start, clock_now() - opened };
}

static int64_t time_open(struct player *player)
{
    return cycle_end(player).open_ns;
}

static int64_t time_close(struct player *player)
{
    return cycle_end(player).close_ns;
}

static void time_opens(struct player *player)
{
    player_sample_times(player, time_open);
}

static void time_closes(struct player *player)
{
    player_sample_times(player, time_close);
}

static void stand_by(struct player *player)
{
    clock_sleep_until(player->end);
}

const struct workload open_sender_workload = {
    .unit = "us",
    .produce = time_opens,
    .consume = stand_by,
};

const struct workload open_receiver_workload = {
    .unit = "us",
    .produce = stand_by,
    .consume = time_opens,
};

const struct workload close_sender_workload = {
    .unit = "us",
    .produce = time_closes,
    .consume = stand_by,
};

const struct workload close_receiver_workload = {
    .unit = "us",
    .produce = stand_by,
    .consume = time_closes,
};

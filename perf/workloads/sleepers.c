/* perf/workloads/sleepers.c: what it costs to wake many consumers, and to leave them asleep.
 * The only producer sends one message at a time, and only once every consumer sleeps again. */
#include <sys/param.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/inspect.h"
#include "perf/player.h"
#include "perf/workload.h"

static void await_sleep(const struct player *player)
{
    const struct board *board = player->board;
    unsigned consumers = player->run->shape.consumers;
    /* The first nap also lets a transport's own threads fall asleep. */
    do
        clock_nap();
    while (board->sleepers.arrivals < tally_count(&player->sent) * consumers);

    for (unsigned i = 0; i < consumers; i++)
        while (!inspect_is_asleep(board->sleepers.each[i].pid))
            clock_nap();
}

/* Returns how long the send took, once all are asleep again. */
static int64_t wake_all(struct player *player)
{
    int64_t start = clock_now();
    player_send(player, 1);
    int64_t time = clock_now() - start;
    await_sleep(player);
    return time;
}

/* Returns the time from the first arrival to the last. */
static int64_t wake_all_for_spread(struct player *player)
{
    int64_t first = INT64_MAX, last = 0;
    wake_all(player);
    for (unsigned i = 0; i < player->run->shape.consumers; i++) {
        int64_t arrival = player->board->sleepers.each[i].arrival;
        first = MIN(first, arrival);
        last = MAX(last, arrival);
    }
    return last - first;
}

static void begin(struct player *player)
{
    player_meet(player); /* the consumers' pids are known */
    await_sleep(player);
    wake_all(player); /* never measured, however long the start has taken */
}

static void dismiss(struct player *player)
{
    player_promise_total(player, 1);
    player_send(player, 1);
}

static void sample_wakes(struct player *player, int64_t (*wake)(struct player *))
{
    begin(player);
    player_sample_times(player, wake);
    dismiss(player);
}

static void time_sends(struct player *player)
{
    sample_wakes(player, wake_all);
}

static void time_spreads(struct player *player)
{
    sample_wakes(player, wake_all_for_spread);
}

static int64_t cpu_time_of_daemon_and_consumers(const struct player *player)
{
    const struct board *board = player->board;
    int64_t time = board->daemon ? inspect_cpu_time(board->daemon) : 0;
    for (unsigned i = 0; i < player->run->shape.consumers; i++)
        time += inspect_cpu_time(board->sleepers.each[i].pid);
    return time;
}

static void time_idling(struct player *player)
{
    begin(player);
    clock_sleep_until(player->measure_from);
    int64_t start = clock_now(), used_before = cpu_time_of_daemon_and_consumers(player);
    clock_sleep_until(start + player->run->duration_ns);
    int64_t used = cpu_time_of_daemon_and_consumers(player) - used_before;
    player_report(player, 100 * (double)used / (double)(clock_now() - start));
    dismiss(player);
}

static void sleep_between_messages(struct player *player)
{
    struct sleeper *self = &player->board->sleepers.each[player->link.index];
    self->pid = getpid();
    player_meet(player);
    while (player_expects_more(player)) {
        player_receive(player, 1);
        self->arrival = clock_now();
        player->board->sleepers.arrivals++;
    }
}

const struct workload send_cost_workload = {
    .unit = "us",
    .topologies = FAN_OUT,
    .produce = time_sends,
    .consume = sleep_between_messages,
};

const struct workload spread_workload = {
    .unit = "us",
    .topologies = FAN_OUT,
    .produce = time_spreads,
    .consume = sleep_between_messages,
};

const struct workload idle_workload = {
    .unit = "% of a core",
    .ignores_placement = true,
    .topologies = FAN_OUT,
    .produce = time_idling,
    .consume = sleep_between_messages,
};

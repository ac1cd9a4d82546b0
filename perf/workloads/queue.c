/* perf/workloads/queue.c: the rate at which workers divide the jobs that one producer sends flat
 * out. A worker claims a burst before it receives one, so that all know when no more is theirs. */
#include "perf/workload.h"
#include "perf/workloads/meter.h"

static void produce(struct player *player)
{
    size_t burst = burst_length(player);
    while (clock_now() < player->end)
        player_send(player, burst);

    /* Each worker may have claimed a burst that is not yet sent. */
    size_t remaining = burst * player->run->shape.consumers;
    player_promise_total(player, remaining);
    player_send(player, remaining);

    player_meet(player);
    meter_report(&(struct meter){ player->board->jobs.measured, clock_now() }, player);
    tally_verify_jobs(player->board->jobs.digest, tally_count(&player->sent));
}

static bool claim_burst(struct player *player)
{
    struct board *board = player->board;
    uint64_t claimed_before = atomic_fetch_add(&board->jobs.claimed, burst_length(player));
    return board->promises == 0 || claimed_before < board->promised;
}

static void work(struct player *player)
{
    struct meter meter = { 0 };
    while (claim_burst(player)) {
        player_receive(player, burst_length(player));
        meter_add_burst(&meter, player);
    }
    player->board->jobs.measured += meter.messages;
    player->board->jobs.digest += player->received.digest;
    player_meet(player);
}

const struct workload queue_workload = {
    .unit = "M/s",
    .is_rate = true,
    .topologies = FAN_OUT,
    .produce = produce,
    .consume = work,
};

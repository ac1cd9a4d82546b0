/* perf/workloads/recovery.c: the time from the start of a daemon to its first answer, after a crash
 * that has left a full queue on disk and nothing in shared memory. */
#include <err.h>
#include <stdlib.h>

#include "perf/clock.h"
#include "perf/player.h"
#include "perf/process.h"
#include "perf/workload.h"

/* Returns the new daemon, which is this player's child. */
static pid_t crash_and_recover(struct player *player)
{
    const struct transport *transport = player->run->transport;
    const char *directory = player->link.directory;
    process_crash(player->board->daemon);
    if (!transport->remove_memory(directory))
        errx(EXIT_FAILURE, "the daemon's shared memory was not found, and may still be there");

    cpus_unpin(); /* or the daemon would inherit this player's seat */
    int64_t start = clock_now();
    pid_t daemon = transport->start(directory, &player->run->shape);
    if (daemon <= 0)
        exit(EXIT_FAILURE);
    transport->attach(directory);
    player_report(player, (double)(clock_now() - start) / MILLISECOND);
    transport->detach();
    return daemon;
}

static void produce(struct player *player)
{
    player_send(player, player->run->shape.max_messages);
    player_close_ends(player);
    player_meet(player);
    pid_t daemon = crash_and_recover(player);
    player_meet(player);

    player_open_ends(player);
    player_send(player, 1); /* it must come right after the restored ones, so none is extra */
    player_close_ends(player);
    player_meet(player);
    process_defer_termination();
    if (!process_stop(daemon))
        errx(EXIT_FAILURE, "the second daemon ended early, or had to be killed");
    process_allow_termination();
}

static void consume(struct player *player)
{
    player_close_ends(player);
    player_meet(player);
    player_meet(player);

    uint64_t count = (uint64_t)player->run->shape.max_messages + 1;
    player_open_ends(player);
    player_receive(player, count);
    tally_verify_jobs(player->received.digest, count);
    player_close_ends(player);
    player_meet(player);
}

const struct workload recovery_workload = {
    .unit = "ms",
    .ignores_placement = true,
    .crashes_daemon = true,
    .produce = produce,
    .consume = consume,
};

#include "perf/run.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "perf/clock.h"
#include "perf/folders.h"
#include "perf/player.h"
#include "perf/process.h"
#include "perf/service.h"
#include "perf/workload.h"

/* What a run may take beyond its planned time. */
#define GRACE (120 * SECOND)

static struct board *board_new(unsigned players, pid_t daemon)
{
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) {
        warn("cannot map memory for the players");
        return NULL;
    }
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, players);
    pthread_barrierattr_destroy(&shared);
    sem_init(&board->started, true, 0);
    board->daemon = daemon;
    return board;
}

static void read_result(struct board *board, unsigned players, struct result *result)
{
    memcpy(result->parts, board->parts, sizeof result->parts);
    result->probe_before_ns = board->probe_before_ns;
    result->probe_after_ns = board->probe_after_ns;
    for (size_t i = 0; i < board->sample_count; i++)
        series_add(&result->samples, board->samples[i]);
    if (board->sample_count > 0)
        result->figure = series_percentile(&result->samples, 50);

    /* Where several consumers report a rate, the slowest counts. */
    for (unsigned i = 0; i < players; i++)
        if (board->figures[i] > 0 && (result->figure == 0 || board->figures[i] < result->figure))
            result->figure = board->figures[i];
}

static bool play(const struct run *run, const char *directory, pid_t daemon, struct result *result)
{
    unsigned players = run->shape.producers + run->shape.consumers;
    struct board *board = board_new(players, daemon);
    if (!board)
        return false;

    pid_t pids[MAX_PLAYERS];
    unsigned started = 0;
    for (; started < players; started++) {
        pids[started] = process_fork(SIGKILL);
        if (pids[started] < 0)
            break;
        if (pids[started] == 0) {
            player_main(run, directory, board, started);
            exit(EXIT_SUCCESS);
        }
    }
    int64_t allowed = started == players ? run->warm_up_ns + run->duration_ns + GRACE : 0;
    bool done = process_wait_all(pids, started, clock_now() + allowed) && started == players;
    if (done)
        read_result(board, players, result);
    else if (run->transport->clean_up)
        run->transport->clean_up(directory, daemon);
    munmap(board, sizeof *board);
    return done;
}

/* A daemon runs only for its own transport's runs, so that it takes no CPU from the others. */
static enum run_status play_with_daemon(const struct run *run, const char *directory,
                                        struct result *result)
{
    pid_t daemon = run->transport->start(directory, &run->shape);
    if (daemon == 0)
        return RUN_UNAVAILABLE;

    bool done = false;
    if (daemon > 0) {
        done = play(run, directory, daemon, result);
        if (!process_stop(daemon) && done && !run->workload->crashes_daemon) {
            warnx("the daemon ended early, or had to be killed");
            done = false;
        }
        if (run->transport->remove_memory)
            run->transport->remove_memory(directory);
    }
    if (!done && !process_termination_requested())
        service_show_log(directory);
    return done ? RUN_DONE : RUN_FAILED;
}

enum run_status run_once(const struct run *run, struct result *result)
{
    enum run_status status = RUN_FAILED;
    *result = (struct result){ 0 };
    if (run->shape.persistent && !folders_disk())
        return RUN_NO_DISK;

    process_defer_termination();
    char *directory = folders_make(run->shape.persistent);
    if (directory) {
        if (run->transport->start)
            status = play_with_daemon(run, directory, result);
        else if (play(run, directory, 0, result))
            status = RUN_DONE;
        folders_remove(directory);
    }
    process_allow_termination();
    return status;
}

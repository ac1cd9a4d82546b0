#include "cli/top/watch.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/report.h"
#include "cli/shutdown.h"
#include "cli/top/keys.h"
#include "cli/top/sampler.h"
#include "shm/base.h"

/* The longest wait. It bounds the delay for a signal that comes just before a poll. */
#define TICK_NS (250 * NS_PER_MS)

/* After this long without an answer, the figures are marked as old. */
#define OVERDUE_NS NS_PER_S

struct watch {
    struct screen *screen;
    int64_t interval_ns;
    int sample_fd;  /* -1 between samples */
    int64_t due_ns; /* when the next sample starts, or when the running one did */
    char alarm[ERROR_TEXT_SIZE];
};

static void catch_signals(void)
{
    struct sigaction finish;
    shutdown_catch_signals(SHUTDOWN_SOON);
    sigaction(SIGTERM, NULL, &finish);
    sigaction(SIGHUP, &finish, NULL);
    sigaction(SIGQUIT, &finish, NULL);
}

static void start_sample_if_due(struct watch *watch, int64_t now)
{
    if (watch->sample_fd >= 0 || now < watch->due_ns)
        return;
    watch->due_ns = now;
    watch->sample_fd = sampler_start();
    if (watch->sample_fd < 0) {
        snprintf(watch->alarm, sizeof watch->alarm, "cannot start a sample: %m");
        watch->due_ns += NS_PER_S;
    }
}

/* False if out of memory. */
static bool finish_sample(struct watch *watch)
{
    struct screen *screen = watch->screen;
    struct sample sample = sampler_finish();
    watch->sample_fd = -1;
    memcpy(watch->alarm, sample.error, sizeof watch->alarm);

    /* Neither the first rates nor the return of a daemon wait for a long interval. */
    int64_t pause_ns = watch->interval_ns;
    if (!sample.stat || !screen->board.stat)
        pause_ns = MIN(pause_ns, NS_PER_S);
    watch->due_ns = sample.time_ns + pause_ns;

    return !sample.stat || (board_update(&screen->board, sample.stat, sample.time_ns) &&
                            view_arrange(&screen->view, &screen->board));
}

/* False if out of memory. */
static bool run(struct watch *watch)
{
    while (!shutdown_requested()) {
        enum key_outcome outcome = keys_handle(watch->screen);
        if (outcome != KEYS_HANDLED)
            return outcome == KEYS_QUIT;

        int64_t now = lanebus_now();
        start_sample_if_due(watch, now);
        bool is_sampling = watch->sample_fd >= 0;
        bool is_overdue = is_sampling && now - watch->due_ns >= OVERDUE_NS;
        screen_paint(watch->screen, is_overdue ? "the daemon does not answer" : watch->alarm);

        struct pollfd fds[] = { { STDIN_FILENO, POLLIN }, { watch->sample_fd, POLLIN } };
        struct timespec wait =
            timespec_from_ns(is_sampling ? TICK_NS : MIN(watch->due_ns - now, TICK_NS));
        ppoll(fds, COUNT_OF(fds), &wait, NULL);
        if (fds[0].revents & ~POLLIN)
            break; /* the terminal has gone */
        if (fds[1].revents && !finish_sample(watch))
            return false;
    }
    return true;
}

int watch_bus(struct screen *screen, int64_t interval_ns)
{
    catch_signals();
    int status = screen_open();
    if (status != EXIT_SUCCESS)
        return status;
    bool had_memory = run(&(struct watch){ screen, interval_ns, .sample_fd = -1 });
    screen_close();
    return had_memory ? EXIT_SUCCESS : out_of_memory();
}

#include "perf/process.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/memory.h"

#define STOP_TIMEOUT (5 * SECOND)

static const int watched_signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

/* The request to terminate that a wait has taken, or 0. */
static int deferred_signal;

static sigset_t watched_set(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++) {
        struct sigaction action;
        sigaction(watched_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, watched_signals[i]);
    }
    return set;
}

static void mask_watched(int how)
{
    sigset_t set = watched_set();
    sigprocmask(how, &set, NULL);
}

void process_defer_termination(void)
{
    mask_watched(SIG_BLOCK);
}

void process_allow_termination(void)
{
    mask_watched(SIG_UNBLOCK);
    if (deferred_signal)
        raise(deferred_signal);
}

bool process_termination_requested(void)
{
    return deferred_signal != 0;
}

/* Sleeps until a signal comes. Returns false once the deadline has passed. */
static bool await_signal(int64_t deadline)
{
    int64_t left = deadline - clock_now();
    if (left <= 0)
        return false;
    sigset_t set = watched_set();
    int taken = sigtimedwait(&set, NULL, &(struct timespec){ left / SECOND, left % SECOND });
    if (taken > 0 && taken != SIGCHLD)
        deferred_signal = taken;
    return true;
}

pid_t process_fork(int death_signal)
{
    pid_t parent = getpid();
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        warn("cannot fork");
    if (pid != 0)
        return pid;

    /* Ctrl-C then reaches the parent alone, which ends its children in the right order. */
    setsid();
    if (prctl(PR_SET_PDEATHSIG, death_signal) < 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    mask_watched(SIG_UNBLOCK);
    return 0;
}

static void kill_and_reap(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

/* Zeroes the pids that have ended. Returns how many still run, or -1 if one has failed. */
static int reap_ended(pid_t *pids, size_t count)
{
    int running = 0;
    for (size_t i = 0; i < count; i++) {
        int status;
        if (pids[i] == 0)
            continue;
        if (waitpid(pids[i], &status, WNOHANG) == 0) {
            running++;
            continue;
        }
        pids[i] = 0;
        if (WIFSIGNALED(status))
            warnx("process %zu died: %s", i, strsignal(WTERMSIG(status)));
        if (status != 0)
            return -1;
    }
    return running;
}

bool process_wait_all(pid_t *pids, size_t count, int64_t deadline)
{
    int running;
    while ((running = reap_ended(pids, count)) > 0 && !deferred_signal) {
        if (!await_signal(deadline)) {
            warnx("%d of %zu processes did not finish in time", running, count);
            break;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (pids[i] != 0)
            kill_and_reap(pids[i]);
    return running == 0;
}

void process_crash(pid_t pid)
{
    struct pollfd end = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
    if (end.fd < 0 || kill(pid, SIGKILL) < 0 || poll(&end, 1, -1) < 0)
        err(EXIT_FAILURE, "cannot kill process %d", pid);
    close(end.fd);
}

bool process_has_ended(pid_t pid)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

bool process_stop(pid_t pid)
{
    bool was_running = !process_has_ended(pid);
    int64_t deadline = clock_now() + STOP_TIMEOUT;
    kill(pid, SIGTERM);
    while (!process_has_ended(pid) && await_signal(deadline))
        continue;
    bool obeyed = was_running && process_has_ended(pid);
    kill_and_reap(pid);
    return obeyed;
}

#include "cli/bus.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/report.h"
#include "perf/program.h"
#include "shm/base.h"

#define DAEMON "lanebusd"

/* The exit status of `lanebusd --background` when another daemon holds the bus. */
#define DAEMON_LOST_RACE 3

/* The winner of such a race may not be listening yet. */
#define DAEMON_START_NS (10 * NS_PER_S)

static int start_daemon(void)
{
    char path[PATH_MAX];
    pid_t pid = 0;
    int ending = 0;
    int error = posix_spawnp(&pid, program_find(DAEMON, path), NULL, NULL,
                             (char *[]){ DAEMON, "--background", NULL }, environ);
    if (error == 0 && waitpid(pid, &ending, 0) < 0)
        error = errno;
    if (error) {
        report("no daemon runs, and " DAEMON " cannot be run from beside this program or PATH: %s",
               strerror(error));
        return EXIT_FAILURE;
    }

    switch (WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_FAILURE) {
    case EXIT_SUCCESS:
        report("started a daemon; `lanebus stop` ends it");
        return EXIT_SUCCESS;
    case DAEMON_LOST_RACE:
        return EXIT_SUCCESS;
    default:
        report("no daemon runs, and " DAEMON " failed to start");
        return EXIT_FAILURE;
    }
}

int bus_connect(struct lanebus **bus)
{
    return status_of(lanebus_connect(NULL, bus));
}

int bus_connect_or_start(struct lanebus **bus)
{
    const char *directory = getenv("LANEBUS_DIR");
    int r = lanebus_connect(NULL, bus);
    if (r != -ECONNREFUSED || (directory && *directory))
        return status_of(r);

    int status = start_daemon();
    if (status != EXIT_SUCCESS)
        return status;
    struct lanebus_options options = { .size = sizeof options, .wait_ns = DAEMON_START_NS };
    return status_of(lanebus_connect(&options, bus));
}

int bus_stat(const char *channel, struct lanebus_stat **stat)
{
    struct lanebus *bus = NULL;
    int status = bus_connect(&bus);
    if (status == EXIT_SUCCESS)
        status = status_of(lanebus_stat(bus, channel, stat));
    lanebus_close(&bus);
    return status;
}

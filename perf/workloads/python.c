/* perf/workloads/python.c: a stream between two Python processes, which perf/python.py times. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/commands/command.h"
#include "perf/player.h"
#include "perf/workload.h"

static void run_python(struct player *player)
{
    const struct shape *shape = &player->run->shape;
    struct command python =
        command_start(player->link.directory, COMMAND_WE_READ, "%s %s \"$LANEBUS_DIR\" %zu %zu",
                      player->run->python, shape->pyzmq ? "pyzmq" : "lanebus", shape->size,
                      shape_message_count(shape));
    char rate[64] = "";
    if (read(python.fd, rate, sizeof rate - 1) <= 0)
        errx(EXIT_FAILURE, "Python gave no figure");
    command_finish(&python);
    player_report(player, strtod(rate, NULL) / 1e6);
    player_meet(player);
}

const struct workload python_workload = {
    .unit = "M/s",
    .is_rate = true,
    .needs_python = true,
    .produce = run_python,
    .consume = player_meet,
};

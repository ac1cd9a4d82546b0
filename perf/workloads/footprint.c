/* perf/workloads/footprint.c: what lanebus takes in memory and on disk while it does nothing. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "perf/commands/command.h"
#include "perf/inspect.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"
#include "perf/player.h"
#include "perf/workload.h"

/* So that every part that a message needs has been touched. */
static void send_one(struct player *player)
{
    player_send(player, 1);
    player_meet(player);
}

static void receive_one(struct player *player)
{
    player_receive(player, 1);
    player_meet(player);
    player_meet(player);
}

/* The bus has no other channel, so whatever it keeps for itself counts too. */
static void measure_channel(struct player *player)
{
    send_one(player);
    player_report(player, (double)bus_memory(player->link.directory).bytes / 1024);
    player_meet(player);
}

static void measure_daemon(struct player *player)
{
    send_one(player);
    player_report(player, (double)inspect_resident_memory(player->board->daemon) / (1 << 20));
    player_meet(player);
}

static void measure_library(struct player *player)
{
    Dl_info library;
    if (!dladdr(dlsym(RTLD_NEXT, "lanebus_connect"), &library))
        errx(EXIT_FAILURE, "cannot find the client library");
    char *stripped = format("%s/stripped", player->link.directory);
    struct command strip = command_start(player->link.directory, COMMAND_ALONE,
                                         "strip -o '%s' '%s'", stripped, library.dli_fname);
    command_finish(&strip);
    struct stat status;
    if (stat(stripped, &status) < 0)
        err(EXIT_FAILURE, "cannot find %s", stripped);
    player_report(player, (double)status.st_size / 1024);
    free(stripped);
    player_meet(player);
}

const struct workload channel_memory_workload = {
    .unit = "KiB",
    .ignores_placement = true,
    .topologies = FAN_OUT,
    .produce = measure_channel,
    .consume = receive_one,
};

const struct workload daemon_memory_workload = {
    .unit = "MiB",
    .ignores_placement = true,
    .topologies = FAN_OUT,
    .produce = measure_daemon,
    .consume = receive_one,
};

const struct workload library_size_workload = {
    .unit = "KiB",
    .ignores_placement = true,
    .produce = measure_library,
    .consume = player_meet,
};

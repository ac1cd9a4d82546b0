/* perf/workloads/scale.c: what many channels, producers, consumers or waiting messages cost, from
 * open to clean-up. One process has all the ends. Times are its CPU time and the daemon's, which
 * busy cores change little. */
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/inspect.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"
#include "perf/player.h"
#include "perf/process.h"
#include "perf/workload.h"

enum part { OPEN, PASS, CLOSE, KILL, TMPFS, DAEMON_RSS, CLIENT_RSS, PARTS };

static const char *const part_names[PARTS + 1] = { "open",  "pass",   "close", "kill",
                                                   "tmpfs", "daemon", "client" };

/* The i-th producer, and the i-th consumer, is on channel i % `channels`. */
struct ends {
    const struct shape *shape;
    unsigned channels, producers, consumers;
    unsigned messages; /* from each producer, all sent before any is received */
    struct lanebus_producer **out;
    struct lanebus_consumer **in;
};

static struct ends plan_ends(const struct shape *shape)
{
    enum multiplied many = shape->multiplied;
    struct ends ends = {
        .shape = shape,
        .channels = many == MANY_CHANNELS ? shape->multitude : 1,
        .producers = many == MANY_CHANNELS || many == MANY_PRODUCERS ? shape->multitude : 1,
        .consumers = many == MANY_CHANNELS || many == MANY_CONSUMERS ? shape->multitude : 1,
        .messages = many == MANY_MESSAGES ? shape->multitude : 1,
    };
    ends.out = allocate(ends.producers * sizeof(struct lanebus_producer *));
    ends.in = allocate(ends.consumers * sizeof(struct lanebus_consumer *));
    return ends;
}

static void open_all(struct ends *ends)
{
    for (unsigned i = 0; i < MAX(ends->producers, ends->consumers); i++) {
        char *channel = format("channel-%u", i % ends->channels);
        if (i < ends->consumers)
            ends->in[i] = bus_open_consumer(ends->shape, channel, NULL);
        if (i < ends->producers)
            ends->out[i] = bus_open_producer(ends->shape, channel);
        free(channel);
    }
}

static void receive_from(const struct ends *ends, unsigned consumer, unsigned producer)
{
    for (unsigned due = producer; due < producer + ends->messages; due++) {
        struct lanebus_message message;
        bus_check(lanebus_receive(ends->in[consumer], &message, 0), "receive");
        if (message.size != sizeof due || memcmp(message.data, &due, sizeof due) != 0)
            errx(EXIT_FAILURE, "consumer %u did not get message %u", consumer, due);
    }
}

/* Each producer counts up from its own number. */
static void pass_through_all(const struct ends *ends)
{
    for (unsigned i = 0; i < ends->producers; i++)
        for (unsigned number = i; number < i + ends->messages; number++)
            bus_check(lanebus_send(ends->out[i], &number, sizeof number), "send");
    for (unsigned i = 0; i < ends->consumers; i++)
        for (unsigned from = i % ends->channels; from < ends->producers; from += ends->channels)
            receive_from(ends, i, from);
}

static void close_all(struct ends *ends)
{
    for (unsigned i = 0; i < ends->producers; i++)
        lanebus_producer_close(&ends->out[i]);
    for (unsigned i = 0; i < ends->consumers; i++)
        lanebus_consumer_close(&ends->in[i]);
}

/* Returns it once it has used all the ends and stopped. */
static pid_t start_victim(const struct player *player, struct ends *ends)
{
    int status = 0;
    pid_t victim = process_fork(SIGKILL);
    if (victim == 0) {
        bus_attach(player->link.directory);
        open_all(ends);
        pass_through_all(ends);
        raise(SIGSTOP);
    }
    if (victim <= 0 || waitpid(victim, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
        errx(EXIT_FAILURE, "the process that was to be killed has failed");
    return victim;
}

struct cpu_times {
    int64_t client, daemon;
};

static struct cpu_times cpu_times(const struct player *player)
{
    return (struct cpu_times){ inspect_cpu_time(getpid()),
                               inspect_cpu_time(player->board->daemon) };
}

/* Without the client's time for looking. */
static struct cpu_times await_clean_up(const struct player *player, size_t objects)
{
    struct cpu_times times = cpu_times(player);
    while (bus_memory(player->link.directory).objects > objects)
        clock_sleep_until(clock_now() + 5 * MILLISECOND);
    /* Another process's CPU clock lags while it runs, and the memory goes after the names. */
    while (!inspect_is_asleep(player->board->daemon))
        clock_nap();
    times.daemon = cpu_times(player).daemon;
    return times;
}

static double milliseconds(struct cpu_times start, struct cpu_times end)
{
    return (double)(end.client - start.client + end.daemon - start.daemon) / MILLISECOND;
}

struct memory {
    int64_t tmpfs, daemon, client;
};

static struct memory memory_now(const struct player *player)
{
    return (struct memory){ bus_memory(player->link.directory).bytes,
                            inspect_private_memory(player->board->daemon),
                            inspect_private_memory(getpid()) };
}

static void report_growth(const struct player *player, struct memory before)
{
    struct memory now = memory_now(player);
    player->board->parts[TMPFS] = (double)(now.tmpfs - before.tmpfs) / 1e6;
    player->board->parts[DAEMON_RSS] = (double)(now.daemon - before.daemon) / 1e6;
    player->board->parts[CLIENT_RSS] = (double)(now.client - before.client) / 1e6;
}

static void produce(struct player *player)
{
    double *parts = player->board->parts;
    struct ends ends = plan_ends(&player->run->shape);
    size_t objects = bus_memory(player->link.directory).objects;
    cpus_unpin();
    struct memory before = memory_now(player);
    struct cpu_times start = cpu_times(player);
    open_all(&ends);
    struct cpu_times opened = cpu_times(player);
    pass_through_all(&ends);
    parts[PASS] = milliseconds(opened, cpu_times(player));
    parts[OPEN] = milliseconds(start, opened);
    report_growth(player, before);

    start = cpu_times(player);
    close_all(&ends);
    parts[CLOSE] = milliseconds(start, await_clean_up(player, objects));

    pid_t victim = start_victim(player, &ends);
    start = cpu_times(player);
    kill(victim, SIGKILL);
    waitpid(victim, NULL, 0);
    parts[KILL] = milliseconds(start, await_clean_up(player, objects));
    free(ends.out);
    free(ends.in);
    player_meet(player);
}

const struct workload scale_workload = {
    .unit = "ms of CPU; MB",
    .parts = part_names,
    .ignores_placement = true,
    .produce = produce,
    .consume = player_meet,
};

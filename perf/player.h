/* perf/player.h: one process of a run, a producer or a consumer. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "perf/placement.h"
#include "perf/run.h"
#include "perf/transport.h"

#define MAX_PLAYERS (MAX_PRODUCERS + MAX_CONSUMERS)
#define MAX_SAMPLES (1 << 22)

struct sleeper {
    _Alignas(128) pid_t pid;
    int64_t arrival; /* of its latest message */
};

/* What the players of a run share with each other and with the driver. */
struct board {
    pthread_barrier_t barrier;
    pid_t daemon;          /* 0 if the transport has none */
    _Atomic int64_t start; /* of the warm-up; 0 until it is known */
    sem_t started;         /* for the players that sleep until then */
    double probe_before_ns, probe_after_ns;
    double figures[MAX_PLAYERS], parts[MAX_PARTS];
    struct probe probe;

    /* Written only at the end, so that looking at them costs no cache miss. */
    _Alignas(128) _Atomic uint64_t promised;
    atomic_uint promises;

    /* Each for the use of one workload. */
    _Alignas(128) _Atomic uint64_t announced;
    struct {
        _Atomic uint64_t claimed, measured, digest;
    } jobs;
    struct {
        _Atomic uint64_t arrivals;
        struct sleeper each[MAX_CONSUMERS];
    } sleepers;

    _Alignas(128) size_t sample_count;
    float samples[MAX_SAMPLES];
};

struct player {
    const struct run *run;
    struct board *board;
    unsigned number;  /* producers come first */
    struct link link; /* from the producers to the consumers */
    int64_t start;    /* of the warm-up */
    int64_t measure_from, end;
    struct sender *sender;     /* NULL in a consumer that does not reply */
    struct receiver *receiver; /* NULL in a producer that gets no replies */
    struct tally sent, received;
};

void player_main(const struct run *run, const char *directory, struct board *board,
                 unsigned number);

/* Waits until all players have called it. */
void player_meet(struct player *player);

/* player_main() does both. A workload may do them again in between, in all its players. */
void player_open_ends(struct player *player);
void player_close_ends(struct player *player);

static inline void player_send(struct player *player, size_t count)
{
    player->run->transport->send(player->sender, &player->sent, count);
}

static inline void player_receive(struct player *player, size_t count)
{
    player->run->transport->receive(player->receiver, &player->received, count);
}

/* How a run of unknown length ends: each producer promises its total before it sends its last
 * `remaining` messages, so a consumer that expects more can always wait for them. */
void player_promise_total(struct player *player, uint64_t remaining);
bool player_expects_more(struct player *player);

/* A workload reports one figure, or else samples from a single player. */
void player_report(struct player *player, double figure);
void player_sample(struct player *player, double sample);

/* Repeats a step that returns a time in ns, and after the warm-up samples it in microseconds. */
void player_sample_times(struct player *player, int64_t (*step)(struct player *));

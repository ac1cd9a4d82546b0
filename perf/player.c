#include "perf/player.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "perf/clock.h"
#include "perf/workload.h"

static bool is_producer(const struct player *player)
{
    return player->number < player->run->shape.producers;
}

void player_meet(struct player *player)
{
    pthread_barrier_wait(&player->board->barrier);
}

void player_open_ends(struct player *player)
{
    const struct transport *transport = player->run->transport;
    bool replies = player->run->workload->replies;
    struct link back = player->link;
    back.name = "back";
    back.number = LINK_BACK;

    if (transport->attach)
        transport->attach(player->link.directory);
    if (!is_producer(player) || replies)
        player->receiver = transport->open_receiver(is_producer(player) ? &back : &player->link);
    player_meet(player);
    if (is_producer(player) || replies)
        player->sender = transport->open_sender(is_producer(player) ? &player->link : &back);
    player_meet(player);
    if (player->receiver && transport->accept_senders)
        transport->accept_senders(player->receiver);
    player_meet(player);
}

void player_close_ends(struct player *player)
{
    const struct transport *transport = player->run->transport;
    /* Some transports drop the messages of a sender that has closed. */
    player_meet(player);
    if (player->sender)
        transport->close_sender(player->sender);
    if (player->receiver)
        transport->close_receiver(player->receiver);
    if (transport->detach)
        transport->detach();
    player->sender = NULL;
    player->receiver = NULL;
}

/* Comes after the opens, so that a transport's own threads stay free to use any CPU. */
static void take_seat(const struct player *player)
{
    if (player->link.crowded || player->run->unpinned)
        cpus_unpin();
    else
        cpus_pin(player->number);
}

/* The first producer and the first consumer do this themselves, right beside the timed work: a
 * CPU that has been idle in between may have moved. */
static void probe_placement(struct player *player, double *round_trip_ns)
{
    if (player->link.index != 0 || player->run->unpinned)
        return;
    if (player->link.crowded)
        cpus_pin(!is_producer(player));
    if (is_producer(player))
        *round_trip_ns = probe_lead(&player->board->probe);
    else
        probe_follow(&player->board->probe);
    take_seat(player);
}

static void agree_on_times(struct player *player)
{
    struct board *board = player->board;
    if (player->number == 0) {
        board->start = clock_now();
        sem_post(&board->started);
    } else if (player->link.index != 0) {
        /* Out of the probe's way, which hundreds that look now and then would not be. */
        sem_wait(&board->started);
        sem_post(&board->started);
    }
    while ((player->start = board->start) == 0)
        link_idle(&player->link);
    player->measure_from = player->start + player->run->warm_up_ns;
    player->end = player->measure_from + player->run->duration_ns;
}

void player_main(const struct run *run, const char *directory, struct board *board, unsigned number)
{
    const struct shape *shape = &run->shape;
    struct player player = { .run = run, .board = board, .number = number };
    player.link = (struct link){
        .shape = *shape,
        .directory = directory,
        .name = "forth",
        .number = LINK_FORTH,
        .index = is_producer(&player) ? number : number - shape->producers,
        .crowded = shape->producers + shape->consumers > cpus_count(),
    };
    tally_init(&player.sent, shape, is_producer(&player) ? number : 0);
    tally_init(&player.received, shape, 0);

    player_open_ends(&player);
    take_seat(&player);
    probe_placement(&player, &board->probe_before_ns);
    agree_on_times(&player);
    if (is_producer(&player))
        run->workload->produce(&player);
    else
        run->workload->consume(&player);
    probe_placement(&player, &board->probe_after_ns);
    tally_verify(&player.received);
    player_close_ends(&player);
}

void player_promise_total(struct player *player, uint64_t remaining)
{
    player->board->promised += tally_count(&player->sent) + remaining;
    player->board->promises++;
}

bool player_expects_more(struct player *player)
{
    if (player->board->promises < player->run->shape.producers)
        return true;
    uint64_t received = tally_count(&player->received), sent = player->board->promised;
    if (received > sent)
        errx(EXIT_FAILURE, "%" PRIu64 " messages came, of %" PRIu64 " sent", received, sent);
    return received < sent;
}

void player_report(struct player *player, double figure)
{
    player->board->figures[player->number] = figure;
}

void player_sample(struct player *player, double sample)
{
    struct board *board = player->board;
    if (board->sample_count < MAX_SAMPLES)
        board->samples[board->sample_count++] = (float)sample;
}

void player_sample_times(struct player *player, int64_t (*step)(struct player *))
{
    while (clock_now() < player->measure_from)
        step(player);
    do
        player_sample(player, (double)step(player) / MICROSECOND);
    while (clock_now() < player->end);
}

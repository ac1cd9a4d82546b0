/* perf/workloads/latency.c: how late each message arrives when sends keep a fixed schedule.
 * Where messages go in bursts, the last of each is timed.
 * Times count from the scheduled moment, so a stall also shows in the messages that it delayed. */
#include <sys/param.h>

#include "perf/clock.h"
#include "perf/player.h"
#include "perf/workload.h"

/* The producer spins for the last stretch, so that its timer's lateness is not measured. */
#define SPIN_TIME (300 * MICROSECOND)

/* A producer that is this far behind when the time is up gives up the rest of its schedule. */
#define HOPELESS_DELAY SECOND

static int64_t due_time(const struct player *player, uint64_t message)
{
    return player->start + (int64_t)message * player->run->shape.period_ns;
}

/* Runs up to the first message at or after the end, so that there is always a sample. */
static uint64_t message_count(const struct player *player)
{
    return (uint64_t)((player->end - player->start) / player->run->shape.period_ns) + 2;
}

static size_t burst_of(const struct player *player)
{
    return MAX(player->run->shape.burst, 1);
}

static void produce(struct player *player)
{
    uint64_t count = message_count(player);
    bool is_last = false;
    for (uint64_t i = 0; !is_last; i++) {
        int64_t due = due_time(player, i), now = clock_now();
        is_last = i + 1 == count || (now > player->end && now - due > HOPELESS_DELAY);
        if (is_last)
            player_promise_total(player, burst_of(player));
        if (due - now > SPIN_TIME)
            clock_sleep_until(due - SPIN_TIME);
        while (clock_now() < due)
            link_idle(&player->link);
        player_send(player, burst_of(player));
        if (player->run->shape.urgent)
            atomic_store_explicit(&player->board->announced, i + 1, memory_order_release);
    }
}

static void consume(struct player *player)
{
    for (uint64_t i = 0; player_expects_more(player); i++) {
        /* Any earlier receive would eat into the backlog that the message is to overtake. */
        while (player->run->shape.urgent && player->board->announced <= i)
            link_idle(&player->link);
        player_receive(player, burst_of(player));
        int64_t now = clock_now(), due = due_time(player, i);
        if (due >= player->measure_from || !player_expects_more(player))
            player_sample(player, (double)(now - due));
    }
}

const struct workload latency_workload = { .unit = "ns", .produce = produce, .consume = consume };

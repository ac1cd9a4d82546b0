/* Producers and consumers killed at random moments under load. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/traffic.h"

#include <errno.h>
#include <signal.h>

enum { MAX_MESSAGES = 200 };

/* A victim that is killed as it opens may still hold its slot when its successor opens. */
enum { MOST_RINGS = 2 * TRAFFIC_PRODUCERS * TRAFFIC_LANES };

#define MAX_BYTES MIB

/* What an idle ring may keep, and the most that the channel should ever need. */
#define RING_MEMORY (256 * KIB)
#define MOST_MEMORY (16 * MAX_BYTES)

static void assert_capacity_is_whole(struct lanebus *bus)
{
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.when_full = LANEBUS_FULL_REJECT)));
    struct ends ends = open_ends(bus, NULL);
    static const size_t counts[] = { 4, MAX_MESSAGES };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        size_t size = MAX_BYTES / counts[i];
        for (uint64_t key = 0; key < counts[i]; key++)
            assert_ok(send_payload(ends.out, size, key));
        assert_result(send_payload(ends.out, 1, 0), -ENOBUFS);
        for (uint64_t key = 0; key < counts[i]; key++)
            assert_int_equal(expect_payload(ends.in, size, key).missed, 0);
    }
    expect_nothing(ends.in);
}

static void assert_memory_came_back(struct lanebus *bus, int rings)
{
    wait_until(stat_of(bus, CHANNEL).producers == 0 && stat_of(bus, CHANNEL).consumers == 0);
    struct lanebus_channel_stat stat = stat_of(bus, CHANNEL);
    assert_int_equal(stat.messages, 0);
    assert_in_range(stat.memory_in_use, 0, rings * RING_MEMORY);
    assert_in_range(stat.memory, 1, MOST_MEMORY);
}

/* Producer 0 and consumer 0 survive. The others are killed and replaced. */
static void kill_under_load(struct fixture *f, int64_t order, int64_t when_full)
{
    uint64_t random = test_seed() + (uint64_t)when_full;
    struct traffic *traffic =
        traffic_create(f->bus,
                       SETTINGS(.order = order, .when_full = when_full,
                                .max_messages = MAX_MESSAGES, .max_bytes = MAX_BYTES),
                       MAX_BYTES / 4, random_next(&random));
    struct child *consumer = traffic_start_consumer(traffic, 0, false);
    struct child *producer = traffic_start_producer(traffic, 0, UINT32_MAX);

    for (int round = 0; round < TRAFFIC_VICTIMS; round++) {
        uint32_t sent = traffic_sent(traffic, 1);
        struct child *victims[] = {
            traffic_start_victim(traffic, 1),
            traffic_start_visitor(traffic),
            traffic_start_victim(traffic, 2),
            traffic_start_visitor(traffic),
        };
        if (round % 3) /* the other rounds catch them while they open */
            wait_until(traffic_sent(traffic, 1) > sent);
        size_t first = random_below(&random, COUNT_OF(victims));
        for (size_t i = 0; i < COUNT_OF(victims); i++) {
            let_time_pass((int64_t)random_below(&random, MILLISECOND));
            child_kill(victims[(first + i) % COUNT_OF(victims)]);
        }
        wait_until(stat_of(f->bus, CHANNEL).producers <= 1);
    }
    traffic_stop(traffic);
    assert_int_equal(child_wait(producer), 0);
    uint64_t missed = traffic_settle(traffic, 0, consumer);
    if (when_full == LANEBUS_FULL_BLOCK || when_full == LANEBUS_FULL_REJECT)
        assert_int_equal(missed, 0);
    assert_memory_came_back(f->bus, MOST_RINGS);
    assert_capacity_is_whole(f->bus);
}

static void kills_harm_nobody_under_block(void **state)
{
    kill_under_load(*state, LANEBUS_ORDER_FIFO, LANEBUS_FULL_BLOCK);
}

static void kills_harm_nobody_under_reject(void **state)
{
    kill_under_load(*state, LANEBUS_ORDER_ANY, LANEBUS_FULL_REJECT);
}

static void kills_harm_nobody_under_oldest(void **state)
{
    kill_under_load(*state, LANEBUS_ORDER_FIFO, LANEBUS_FULL_OLDEST);
}

static void kills_harm_nobody_under_lowest(void **state)
{
    kill_under_load(*state, LANEBUS_ORDER_PRIORITY, LANEBUS_FULL_LOWEST);
}

static void kills_harm_nobody_under_newest(void **state)
{
    kill_under_load(*state, LANEBUS_ORDER_PRIORITY, LANEBUS_FULL_NEWEST);
}

static void die_holding_memory(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct ends ends = open_ends(bus, NULL);
    void *data;
    assert_ok(send_payload(ends.out, MAX_BYTES / 4, 1));
    expect_payload(ends.in, MAX_BYTES / 4, 1);
    assert_ok(lanebus_reserve(ends.out, MAX_BYTES / 4, NULL, &data));
    raise(SIGKILL);
}

static void held_messages_and_open_reservations_of_the_dead_come_back(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(
        f->bus, CHANNEL, SETTINGS(.max_messages = MAX_MESSAGES, .max_bytes = MAX_BYTES)));
    for (int i = 0; i < 80; i++) {
        assert_int_equal(child_wait(child_fork(die_holding_memory, NULL)), KILLED_BY(SIGKILL));
        assert_memory_came_back(f->bus, 1);
    }
    assert_capacity_is_whole(f->bus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(kills_harm_nobody_under_block),
        BUS_TEST(kills_harm_nobody_under_reject),
        BUS_TEST(kills_harm_nobody_under_oldest),
        BUS_TEST(kills_harm_nobody_under_lowest),
        BUS_TEST(kills_harm_nobody_under_newest),
        BUS_TEST(held_messages_and_open_reservations_of_the_dead_come_back),
    };
    return run_on_both_loops(tests);
}

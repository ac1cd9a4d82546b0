/* Several producer and consumer processes at full speed, under every order and policy. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/traffic.h"

static const struct shape {
    int64_t max_messages, max_bytes;
    size_t largest;
    uint32_t quota;
} cramped = { 16, 16 * KIB, 4 * KIB, 6000 }, roomy = { 20000, 4 * MIB, MIB, 15000 };

static void run_load(struct lanebus *bus, int64_t order, int64_t when_full,
                     const struct shape *shape, uint64_t seed)
{
    struct traffic *traffic =
        traffic_create(bus,
                       SETTINGS(.order = order, .when_full = when_full,
                                .max_messages = shape->max_messages, .max_bytes = shape->max_bytes),
                       shape->largest, seed);
    uint64_t missed = traffic_run(traffic, shape->quota);
    if (when_full == LANEBUS_FULL_BLOCK || when_full == LANEBUS_FULL_REJECT)
        assert_int_equal(missed, 0);
    struct lanebus_channel_stat stat = stat_of(bus, CHANNEL);
    assert_int_equal(stat.sent + stat.losses.discarded, TRAFFIC_PRODUCERS * shape->quota);
    assert_ok(lanebus_channel_delete(bus, CHANNEL));
}

static void run_every_order(struct fixture *f, int64_t when_full)
{
    uint64_t seed = test_seed();
    for (int64_t order = LANEBUS_ORDER_PRIORITY; order <= LANEBUS_ORDER_ANY; order++) {
        run_load(f->bus, order, when_full, &cramped, random_next(&seed));
        run_load(f->bus, order, when_full, &roomy, random_next(&seed));
    }
}

static void block_delivers_everything_once_whole_and_in_order(void **state)
{
    run_every_order(*state, LANEBUS_FULL_BLOCK);
}

static void reject_delivers_everything_that_it_accepted(void **state)
{
    run_every_order(*state, LANEBUS_FULL_REJECT);
}

static void oldest_delivers_or_counts_every_send(void **state)
{
    run_every_order(*state, LANEBUS_FULL_OLDEST);
}

static void lowest_delivers_or_counts_every_send(void **state)
{
    run_every_order(*state, LANEBUS_FULL_LOWEST);
}

static void newest_delivers_or_counts_every_send(void **state)
{
    run_every_order(*state, LANEBUS_FULL_NEWEST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(block_delivers_everything_once_whole_and_in_order),
        BUS_TEST(reject_delivers_everything_that_it_accepted),
        BUS_TEST(oldest_delivers_or_counts_every_send),
        BUS_TEST(lowest_delivers_or_counts_every_send),
        BUS_TEST(newest_delivers_or_counts_every_send),
    };
    return run_on_default_loop(tests);
}

/* Consumers that skip ahead rather than hold a channel back. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

static struct ends open_lossy(struct fixture *f, const struct lanebus_consumer_options *options)
{
    assert_ok(lanebus_channel_create(
        f->bus, CHANNEL,
        SETTINGS(.max_messages = 4, .max_bytes = MIB, .when_full = LANEBUS_FULL_REJECT)));
    struct lanebus_consumer *in = open_consumer_with(f->bus, CHANNEL, options);
    return (struct ends){ .out = open_producer(f->bus, CHANNEL), .in = in };
}

static void a_lossy_consumer_skips_only_what_is_a_whole_channel_behind(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_lossy(f, CONSUMER_OPTIONS(.lossy = 1));
    send_words(ends.out, "a b c d");
    assert_int_equal(expect_text(ends.in, "a").missed, 0);
    send_words(ends.out, "e f g");
    assert_int_equal(expect_text(ends.in, "d").missed, 2);
    expect_words(ends.in, "e f g");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.skipped, 2);
}

static void an_idle_lossy_consumer_costs_bounded_memory_and_counts_exactly(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_lossy(f, CONSUMER_OPTIONS(.lossy = 1));
    struct lanebus_consumer *steady = open_consumer(f->bus, CHANNEL);
    enum { SENDS = 5000, SIZE = 10000 };
    for (uint64_t key = 0; key < SENDS; key++) {
        assert_ok(send_payload(ends.out, SIZE, key));
        assert_int_equal(expect_payload(steady, SIZE, key).missed, 0);
    }
    assert_in_range(stat_of(f->bus, CHANNEL).memory, 1, 8 * MIB);
    assert_int_equal(expect_payload(ends.in, SIZE, SENDS - 4).missed, SENDS - 4);
}

static void depth_one_gives_the_latest_message_of_each_lane(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_lossy(f, CONSUMER_OPTIONS(.depth = 1));
    send_words(ends.out, "a2 b7 c2");
    send_words(open_producer(f->bus, CHANNEL), "d7");
    expect_words(ends.in, "d7 c2");
    assert_int_equal(lanebus_consumer_missed(ends.in), 2);
}

static void depth_applies_again_at_each_receive(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_lossy(f, CONSUMER_OPTIONS(.depth = 2));
    send_words(ends.out, "a b c d e f");
    assert_int_equal(expect_text(ends.in, "e").missed, 4);
    send_words(ends.out, "g h");
    assert_int_equal(expect_text(ends.in, "g").missed, 1);
    expect_words(ends.in, "h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_lossy_consumer_skips_only_what_is_a_whole_channel_behind),
        BUS_TEST(an_idle_lossy_consumer_costs_bounded_memory_and_counts_exactly),
        BUS_TEST(depth_one_gives_the_latest_message_of_each_lane),
        BUS_TEST(depth_applies_again_at_each_receive),
    };
    return run_on_default_loop(tests);
}

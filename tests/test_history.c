/* Messages kept for consumers that come later. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

static struct lanebus_producer *open_with_history(struct fixture *f, int64_t history)
{
    assert_ok(
        lanebus_channel_create(f->bus, CHANNEL,
                               SETTINGS(.history = history, .max_messages = 4, .max_bytes = 4 * KIB,
                                        .when_full = LANEBUS_FULL_REJECT)));
    return open_producer(f->bus, CHANNEL);
}

static void a_newcomer_gets_the_newest_messages_of_all_lanes(void **state)
{
    struct fixture *f = *state;
    send_words(open_with_history(f, 3), "a9 b9 c1 d5 e1");
    expect_words(open_consumer(f->bus, CHANNEL), "d5 c1 e1");
    struct lanebus_consumer *second = open_consumer(f->bus, CHANNEL);
    expect_words(second, "d5 c1 e1");
    assert_int_equal(lanebus_consumer_missed(second), 0);
}

static void only_what_was_sent_before_the_open_is_marked_as_history(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_with_history(f, 3);
    send_words(out, "old");
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    send_words(out, "new urgent9");
    assert_false(expect_text(in, "urgent9").history);
    assert_true(expect_text(in, "old").history);
    assert_false(expect_text(in, "new").history);
}

static void history_outlives_its_producers_on_a_dynamic_channel(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out;
    assert_ok(lanebus_producer_open(f->bus, CHANNEL,
                                    PRODUCER_OPTIONS(.settings = SETTINGS(.history = 2)), &out));
    send_words(out, "a b c");
    lanebus_producer_close(&out);
    assert_int_equal(stat_of(f->bus, CHANNEL).producers, 0);
    expect_words(open_consumer(f->bus, CHANNEL), "b c");
}

static void expired_history_is_neither_delivered_nor_missed(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_with_history(f, 3);
    send_words(out, "a b");
    assert_ok(send_text(out, "stale", QOS(.priority = 4, .ttl_ms = 1)));
    send_words(out, "c");
    let_time_pass(MILLISECOND);
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    expect_words(in, "b c");
    assert_int_equal(lanebus_consumer_missed(in), 0);
}

static void history_never_makes_a_channel_full(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_with_history(f, 4);
    for (int i = 0; i < 50000; i++)
        send_words(out, "old");
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    send_words(out, "a b c d");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 4);
    expect_words(in, "old old old old a b c d");
}

static void history_stays_within_max_bytes(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_with_history(f, 4);
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.history = 100)));
    for (uint64_t key = 0; key < 10; key++)
        assert_ok(send_payload(out, KIB, key));
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    for (uint64_t key = 6; key < 10; key++)
        expect_payload(in, KIB, key);
    expect_nothing(in);
}

static void lowering_history_shortens_it_at_once(void **state)
{
    struct fixture *f = *state;
    send_words(open_with_history(f, 3), "a b c");
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.history = 1)));
    expect_words(open_consumer(f->bus, CHANNEL), "c");
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.stated = LANEBUS_SET_HISTORY)));
    expect_nothing(open_consumer(f->bus, CHANNEL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_newcomer_gets_the_newest_messages_of_all_lanes),
        BUS_TEST(only_what_was_sent_before_the_open_is_marked_as_history),
        BUS_TEST(history_outlives_its_producers_on_a_dynamic_channel),
        BUS_TEST(expired_history_is_neither_delivered_nor_missed),
        BUS_TEST(history_never_makes_a_channel_full),
        BUS_TEST(history_stays_within_max_bytes),
        BUS_TEST(lowering_history_shortens_it_at_once),
    };
    return run_on_default_loop(tests);
}

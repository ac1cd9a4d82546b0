/* Priority and TTL: whose value counts, which are allowed, and when a message expires. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>

#define SHORT_TTL_MS 10
#define LONG_TTL_MS  3600000

static void let_short_ttl_pass(void)
{
    let_time_pass(SHORT_TTL_MS * MILLISECOND);
}

static int priority_received(struct ends ends, const struct lanebus_qos *qos)
{
    assert_ok(send_text(ends.out, "x", qos));
    return expect_text(ends.in, "x").priority;
}

static void priority_comes_from_message_then_producer_then_channel_then_daemon(void **state)
{
    struct fixture *f = *state;
    fixture_configure(f, "[defaults]\npriority = 2\n");
    fixture_start_daemon(f);
    struct ends ends = open_ends(f->bus, NULL);
    assert_int_equal(priority_received(ends, NULL), 2);

    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 6)));
    assert_int_equal(lanebus_producer_qos(ends.out).priority, 6);
    assert_int_equal(priority_received(ends, NULL), 6);

    assert_ok(lanebus_producer_set_priority(ends.out, 0));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 7)));
    assert_int_equal(lanebus_producer_qos(ends.out).priority, 0);
    assert_int_equal(priority_received(ends, NULL), 0);

    assert_int_equal(priority_received(ends, QOS(.priority = 9)), 9);
    assert_int_equal(priority_received(ends, NULL), 0);
}

static void ttl_comes_from_message_then_producer_then_channel_then_daemon(void **state)
{
    struct fixture *f = *state;
    fixture_configure(f, "[defaults]\nttl = 10ms\n");
    fixture_start_daemon(f);
    struct ends ends = open_ends(f->bus, NULL);
    assert_int_equal(lanebus_producer_qos(ends.out).ttl_ms, SHORT_TTL_MS);
    send_words(ends.out, "daemon-short");

    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ttl_ms = LONG_TTL_MS)));
    assert_int_equal(lanebus_producer_qos(ends.out).ttl_ms, LONG_TTL_MS);
    send_words(ends.out, "channel-long");

    assert_ok(lanebus_producer_set_ttl(ends.out, SHORT_TTL_MS));
    send_words(ends.out, "producer-short");
    assert_ok(send_text(ends.out, "message-never", QOS(.priority = 4, .ttl_ms = 0)));

    assert_ok(lanebus_producer_set_ttl(ends.out, 0));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ttl_ms = SHORT_TTL_MS)));
    assert_int_equal(lanebus_producer_qos(ends.out).ttl_ms, 0);
    send_words(ends.out, "producer-never");
    assert_ok(send_text(ends.out, "message-short", QOS(.priority = 4, .ttl_ms = SHORT_TTL_MS)));

    let_short_ttl_pass();
    expect_words(ends.in, "channel-long message-never producer-never");
    assert_int_equal(lanebus_consumer_missed(ends.in), 3);
}

static void a_producer_that_sets_one_value_follows_the_channel_in_the_other(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *by_priority = open_producer(f->bus, CHANNEL);
    struct lanebus_producer *by_ttl = open_producer(f->bus, CHANNEL);
    assert_ok(lanebus_producer_set_priority(by_priority, 1));
    assert_ok(lanebus_producer_set_ttl(by_ttl, 100));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 8, .ttl_ms = 800)));
    assert_int_equal(lanebus_producer_qos(by_priority).priority, 1);
    assert_int_equal(lanebus_producer_qos(by_priority).ttl_ms, 800);
    assert_int_equal(lanebus_producer_qos(by_ttl).priority, 8);
    assert_int_equal(lanebus_producer_qos(by_ttl).ttl_ms, 100);
}

static void corba_priorities_map_to_the_middle_lanes(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_int_equal(priority_received(ends, QOS(.priority = LANEBUS_PRIORITY_FROM_CORBA(-3))), 1);
    assert_int_equal(priority_received(ends, QOS(.priority = LANEBUS_PRIORITY_FROM_CORBA(3))), 7);
    assert_int_equal(priority_received(ends, NULL), LANEBUS_PRIORITY_FROM_CORBA(0));
}

static void a_priority_out_of_range_is_refused_by_value_and_rule(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    send_words(ends.out, "before");
    assert_error(send_text(ends.out, "x", QOS(.priority = 10)), -EINVAL, "priority", "10",
                 "0 to 9");
    assert_error(send_text(ends.out, "x", QOS(.priority = -1)), -EINVAL, "-1", "0 to 9");
    assert_error(lanebus_reserve(ends.out, 1, QOS(.priority = 11), &data), -EINVAL, "11");
    assert_error(lanebus_producer_set_priority(ends.out, 10), -EINVAL, "10", "0 to 9");
    assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 12)), -EINVAL,
                 "priority", "12", "0 to 9");
    assert_int_equal(lanebus_producer_qos(ends.out).priority, 4);
    send_words(ends.out, "after");
    expect_words(ends.in, "before after");
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void a_ttl_out_of_range_is_refused_and_not_clamped(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    const int64_t too_long = LANEBUS_TTL_MAX_MS + 1;
    assert_error(send_text(ends.out, "x", QOS(.ttl_ms = -5)), -EINVAL, "-5", "1000000000s");
    assert_error(send_text(ends.out, "x", QOS(.ttl_ms = too_long)), -EINVAL, "1000000000001",
                 "1000000000s");
    assert_error(lanebus_producer_set_ttl(ends.out, too_long), -EINVAL, "1000000000001");
    assert_error(lanebus_producer_set_ttl(ends.out, -5), -EINVAL, "-5");
    assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ttl_ms = too_long)), -EINVAL, "ttl",
                 "1000000000001");
    assert_int_equal(lanebus_producer_qos(ends.out).ttl_ms, 0);
    expect_nothing(ends.in);
}

static void the_longest_ttls_do_not_wrap_into_the_past(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_ok(send_text(ends.out, "a", QOS(.ttl_ms = (INT64_C(1) << 32) + 1)));
    assert_ok(send_text(ends.out, "b", QOS(.ttl_ms = INT32_MAX * INT64_C(100))));
    assert_ok(send_text(ends.out, "c", QOS(.ttl_ms = LANEBUS_TTL_MAX_MS)));
    let_short_ttl_pass();
    expect_words(ends.in, "a b c");
}

/* The clock is read on both sides of each call, so a slow machine only weakens the test. */
static void expiry_is_neither_early_nor_late(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    const int64_t ttl = 2 * MILLISECOND;
    struct lanebus_message m;
    assert_ok(lanebus_producer_set_hints(ends.out, LANEBUS_HINT_NO_TIME));
    for (int64_t age = ttl / 2; age < ttl * 3 / 2; age += ttl / 40) {
        int64_t before_send = lanebus_now();
        assert_ok(send_text(ends.out, "x", QOS(.ttl_ms = ttl / MILLISECOND)));
        int64_t after_send = lanebus_now();
        let_time_pass(age);
        int64_t before_receive = lanebus_now();
        if (lanebus_receive(ends.in, &m, 0) == 0)
            check(before_receive - after_send <= ttl, "delivered after its TTL");
        else
            check(lanebus_now() - before_send >= ttl, "expired early");
    }
}

static void the_ttl_of_a_reservation_counts_from_its_commit(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    const int64_t ttl = 50 * MILLISECOND;
    void *data;
    assert_ok(lanebus_reserve(ends.out, 0, QOS(.ttl_ms = ttl / MILLISECOND), &data));
    let_time_pass(ttl);
    int64_t before_commit = lanebus_now();
    assert_ok(lanebus_commit(ends.out, 0));
    int result = lanebus_receive(ends.in, &(struct lanebus_message){ 0 }, 0);
    check(result == 0 || lanebus_now() - before_commit >= ttl, "expired early");
}

static void the_next_message_reports_those_that_expired(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    const struct lanebus_qos *stale = QOS(.priority = 4, .ttl_ms = SHORT_TTL_MS);
    send_words(ends.out, "a");
    assert_ok(send_text(ends.out, "stale", stale));
    assert_ok(send_text(ends.out, "stale", stale));
    send_words(ends.out, "b c");
    let_short_ttl_pass();
    assert_int_equal(expect_text(ends.in, "a").missed, 0);
    assert_int_equal(expect_text(ends.in, "b").missed, 2);
    assert_int_equal(expect_text(ends.in, "c").missed, 0);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 2);
}

static void expect_stored_since(struct lanebus_consumer *in, const char *text, int64_t moment)
{
    int64_t stored = expect_text(in, text).expiry_ns - LONG_TTL_MS * MILLISECOND;
    assert_in_range(stored, moment, time_on(CLOCK_BOOTTIME));
}

static void the_ttl_of_a_send_that_waited_for_room_counts_from_its_end(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1, .ttl_ms = LONG_TTL_MS));
    send_words(ends.out, "fills");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    int64_t full = time_on(CLOCK_BOOTTIME);
    expect_text(ends.in, "fills");
    assert_ok(task_finish(sender));
    expect_stored_since(ends.in, "late", full);
}

static void the_ttls_in_a_transaction_count_from_its_commit(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.ttl_ms = LONG_TTL_MS));
    stage_words(ends.out, "a9 b");
    int64_t staged = time_on(CLOCK_BOOTTIME);
    assert_ok(lanebus_transaction_commit(ends.out));
    expect_stored_since(ends.in, "a9", staged);
    expect_stored_since(ends.in, "b", staged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(priority_comes_from_message_then_producer_then_channel_then_daemon),
        BARE_TEST(ttl_comes_from_message_then_producer_then_channel_then_daemon),
        BUS_TEST(a_producer_that_sets_one_value_follows_the_channel_in_the_other),
        BUS_TEST(corba_priorities_map_to_the_middle_lanes),
        BUS_TEST(a_priority_out_of_range_is_refused_by_value_and_rule),
        BUS_TEST(a_ttl_out_of_range_is_refused_and_not_clamped),
        BUS_TEST(the_longest_ttls_do_not_wrap_into_the_past),
        BUS_TEST(expiry_is_neither_early_nor_late),
        BUS_TEST(the_ttl_of_a_reservation_counts_from_its_commit),
        BUS_TEST(the_next_message_reports_those_that_expired),
        BUS_TEST(the_ttl_of_a_send_that_waited_for_room_counts_from_its_end),
        BUS_TEST(the_ttls_in_a_transaction_count_from_its_commit),
    };
    return run_on_default_loop(tests);
}

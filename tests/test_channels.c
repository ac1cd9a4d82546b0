/* How channels are named, made, found and removed. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <string.h>

static void a_dynamic_channel_goes_with_its_last_user(void **state)
{
    struct fixture *f = *state;
    size_t objects = fixture_shm_objects(f);
    struct lanebus_consumer *in =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.settings = SETTINGS(.priority = 7)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    assert_false(stat_of(f->bus, CHANNEL).is_static);
    assert_true(fixture_shm_objects(f) > objects);
    send_words(out, "unread");
    lanebus_consumer_close(&in);
    assert_true(channel_exists(f->bus, CHANNEL));
    lanebus_producer_close(&out);
    wait_until(!channel_exists(f->bus, CHANNEL));
    assert_int_equal(fixture_shm_objects(f), objects);

    expect_nothing(open_consumer(f->bus, CHANNEL));
    assert_int_equal(settings_of(f->bus, CHANNEL).priority, 4);
}

static void creating_a_dynamic_channel_makes_it_stay_until_deleted(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    lanebus_consumer_close(&in);
    lanebus_close(&f->bus);
    f->bus = connect_bus();
    assert_true(stat_of(f->bus, CHANNEL).is_static);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_false(channel_exists(f->bus, CHANNEL));
}

static void creating_again_succeeds_unless_a_stated_setting_differs(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.order = LANEBUS_ORDER_FIFO, .priority = 6));
    struct ends refused;
    send_words(ends.out, "kept");
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.priority = 6)));
    assert_error(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.order = LANEBUS_ORDER_ANY)),
                 -EEXIST, CHANNEL, "order", "fifo", "any");

    const struct lanebus_settings *zero = SETTINGS(.stated = LANEBUS_SET_PRIORITY);
    assert_error(
        lanebus_producer_open(f->bus, CHANNEL, PRODUCER_OPTIONS(.settings = zero), &refused.out),
        -EEXIST, "priority", "6", "0");
    assert_error(
        lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.settings = zero), &refused.in),
        -EEXIST, "priority", "6", "0");
    expect_words(ends.in, "kept");
}

static void calls_that_do_not_create_fail_on_a_missing_channel(void **state)
{
    struct fixture *f = *state;
    struct ends ends;
    struct lanebus_stat *stat;
    assert_error(lanebus_producer_open(f->bus, "to-open",
                                       PRODUCER_OPTIONS(.if_missing = LANEBUS_MISSING_FAIL),
                                       &ends.out),
                 -ENOENT, "to-open");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL,
                                       CONSUMER_OPTIONS(.if_missing = LANEBUS_MISSING_FAIL),
                                       &ends.in),
                 -ENOENT, CHANNEL);
    assert_error(lanebus_channel_set(f->bus, "to-set", SETTINGS(.priority = 1)), -ENOENT, "to-set");
    assert_error(lanebus_channel_delete(f->bus, "to-delete"), -ENOENT, "to-delete");
    assert_error(lanebus_stat(f->bus, "to-stat", &stat), -ENOENT, "to-stat");
    assert_false(channel_exists(f->bus, CHANNEL));
}

static int open_when_it_exists(void *bus)
{
    struct lanebus_consumer *in;
    return lanebus_consumer_open(
        bus, CHANNEL,
        CONSUMER_OPTIONS(.if_missing = LANEBUS_MISSING_WAIT, .wait_ns = LANEBUS_FOREVER), &in);
}

static void an_open_waits_for_a_channel_without_holding_up_its_bus(void **state)
{
    struct fixture *f = *state;
    struct task *waiter = task_start_blocked(open_when_it_exists, f->bus);
    assert_false(channel_exists(f->bus, CHANNEL));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_ok(task_finish(waiter));
    assert_int_equal(stat_of(f->bus, CHANNEL).consumers, 1);
}

static void a_wait_for_a_channel_times_out_and_leaves_nothing(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out;
    const struct lanebus_producer_options *options =
        PRODUCER_OPTIONS(.if_missing = LANEBUS_MISSING_WAIT, .wait_ns = 20 * MILLISECOND);
    int64_t deadline = lanebus_now() + options->wait_ns;
    assert_error(lanebus_producer_open(f->bus, CHANNEL, options, &out), -ETIMEDOUT, CHANNEL);
    assert_true(lanebus_now() >= deadline);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_int_equal(stat_of(f->bus, CHANNEL).producers, 0);
}

static void a_deleted_channel_refuses_sends_and_gives_up_what_it_stored(void **state)
{
    struct fixture *f = *state;
    struct ends old = open_ends(f->bus, NULL);
    void *data;
    send_words(old.out, "stored");
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    struct ends new = open_ends(f->bus, NULL);
    send_words(new.out, "new");

    assert_error(lanebus_send(old.out, "x", 1), -EIDRM, CHANNEL, "deleted");
    assert_result(lanebus_reserve(old.out, 1, NULL, &data), -EIDRM);
    expect_text(old.in, "stored");
    assert_error(lanebus_receive(old.in, &(struct lanebus_message){ 0 }, 0), -EIDRM, CHANNEL);
    lanebus_producer_close(&old.out);
    lanebus_consumer_close(&old.in);
    expect_words(new.in, "new");
    assert_int_equal(stat_of(f->bus, CHANNEL).consumers, 1);
}

static void deleting_a_channel_releases_every_blocked_call(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    send_words(ends.out, "fills");
    struct lanebus_consumer *idle = open_consumer(f->bus, "idle");
    struct task *blocked[] = {
        task_start_blocked(send_forever, ends.out),
        task_start_blocked(wait_for_two_consumers, open_producer(f->bus, CHANNEL)),
        task_start_blocked(receive_forever, idle),
    };
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_ok(lanebus_channel_delete(f->bus, "idle"));
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        assert_result(task_finish(blocked[i]), -EIDRM);
}

static void any_bytes_but_control_characters_make_a_name_of_their_own(void **state)
{
    struct fixture *f = *state;
    char longest[LANEBUS_NAME_MAX + 1] = "";
    memset(longest, 'n', LANEBUS_NAME_MAX);
    const char *names[] = { "a",    "A",           "a ",   "a/b",   "..",
                            "%s%n", "caf\xc3\xa9", "\xff", longest, longest + 1 };
    struct lanebus_consumer *consumers[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        consumers[i] = open_consumer(f->bus, names[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_ok(send_text(open_producer(f->bus, names[i]), names[i], NULL));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        expect_words(consumers[i], names[i]);
        assert_string_equal(stat_of(f->bus, names[i]).name, names[i]);
    }
}

static void a_bad_name_is_refused_by_value_and_rule(void **state)
{
    struct fixture *f = *state;
    struct ends ends;
    char too_long[LANEBUS_NAME_MAX + 2] = "";
    memset(too_long, 'n', LANEBUS_NAME_MAX + 1);
    assert_error(lanebus_channel_create(f->bus, "", NULL), -EINVAL, "1 to 255");
    assert_error(lanebus_producer_open(f->bus, too_long, NULL, &ends.out), -EINVAL, "nnn", "255");
    assert_error(lanebus_consumer_open(f->bus, "two\nlines", NULL, &ends.in), -EINVAL, "two",
                 "control");
    assert_null(strchr(lanebus_last_error(), '\n'));
    assert_error(lanebus_channel_delete(f->bus, "del\x7f"), -EINVAL, "del", "control");
    assert_error(lanebus_consumer_open(f->bus, NULL, NULL, &ends.in), -EINVAL, "name");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_dynamic_channel_goes_with_its_last_user),
        BUS_TEST(creating_a_dynamic_channel_makes_it_stay_until_deleted),
        BUS_TEST(creating_again_succeeds_unless_a_stated_setting_differs),
        BUS_TEST(calls_that_do_not_create_fail_on_a_missing_channel),
        BUS_TEST(an_open_waits_for_a_channel_without_holding_up_its_bus),
        BUS_TEST(a_wait_for_a_channel_times_out_and_leaves_nothing),
        BUS_TEST(a_deleted_channel_refuses_sends_and_gives_up_what_it_stored),
        BUS_TEST(deleting_a_channel_releases_every_blocked_call),
        BUS_TEST(any_bytes_but_control_characters_make_a_name_of_their_own),
        BUS_TEST(a_bad_name_is_refused_by_value_and_rule),
    };
    return run_on_both_loops(tests);
}

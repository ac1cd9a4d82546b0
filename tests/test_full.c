/* What each policy does when a channel is full, and what makes room again. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>

static struct ends open_small(struct fixture *f, int64_t when_full)
{
    return open_ends(f->bus, SETTINGS(.max_messages = 3, .when_full = when_full));
}

static void block_times_out_and_names_the_slowest_consumer(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_messages = 3)));
    struct lanebus_consumer *hare =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.label = "hare"));
    struct lanebus_consumer *tortoise =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.label = "tortoise"));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    assert_int_equal(lanebus_producer_timeout(out), 10 * SECOND);
    send_words(out, "a b c");
    expect_text(hare, "a");

    for (int64_t timeout = 0; timeout <= 10 * MILLISECOND; timeout += 10 * MILLISECOND) {
        assert_ok(lanebus_producer_set_timeout(out, timeout));
        assert_int_equal(lanebus_producer_timeout(out), timeout);
        int64_t deadline = lanebus_now() + timeout;
        assert_error(send_text(out, "d", NULL), -EAGAIN, CHANNEL, "tortoise");
        assert_true(lanebus_now() >= deadline);
    }
    expect_words(tortoise, "a b c");
    assert_int_equal(lanebus_consumer_missed(tortoise), 0);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.rejected, 2);
}

static void a_negative_send_timeout_is_refused(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    assert_error(lanebus_producer_set_timeout(out, -7), -EINVAL, "-7");
    assert_int_equal(lanebus_producer_timeout(out), 10 * SECOND);
}

static void one_receive_releases_a_blocked_send(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1000));
    for (int i = 0; i < 1000; i++)
        send_words(ends.out, "x");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    expect_text(ends.in, "x");
    assert_ok(task_finish(sender));
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1000);
}

static void closing_the_slowest_consumer_releases_a_blocked_send(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_BLOCK);
    struct lanebus_consumer *slow = open_consumer(f->bus, CHANNEL);
    send_words(ends.out, "a b c");
    expect_words(ends.in, "a b c");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    lanebus_consumer_close(&slow);
    assert_ok(task_finish(sender));
    expect_words(ends.in, "late");
}

static void an_expiry_releases_a_blocked_send(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_BLOCK);
    int64_t expiry = lanebus_now() + 20 * MILLISECOND;
    assert_ok(send_text(ends.out, "stale", QOS(.priority = 4, .ttl_ms = 20)));
    send_words(ends.out, "a b");
    assert_ok(task_finish(task_start(send_forever, ends.out)));
    assert_true(lanebus_now() >= expiry);
    assert_int_equal(expect_text(ends.in, "a").missed, 1);
    expect_words(ends.in, "b late");
}

static void a_change_of_policy_releases_a_blocked_send(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_BLOCK);
    send_words(ends.out, "a b c");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.when_full = LANEBUS_FULL_OLDEST)));
    assert_ok(task_finish(sender));
    expect_words(ends.in, "b c late");
}

static int send_batch_of_five(void *producer)
{
    struct iovec batch[] = { { "a", 1 }, { "b", 1 }, { "c", 1 }, { "d", 1 }, { "e", 1 } };
    size_t stored;
    return lanebus_send_batch(producer, batch, COUNT_OF(batch), NULL, &stored);
}

static void a_batch_that_must_wait_for_room_first_wakes_its_consumer(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_BLOCK);
    assert_ok(lanebus_producer_set_timeout(ends.out, LANEBUS_FOREVER));
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    struct task *sender = task_start(send_batch_of_five, ends.out);
    assert_ok(task_finish(sleeper));
    expect_text(ends.in, "b");
    assert_ok(task_finish(sender));
    expect_words(ends.in, "c d e");
}

static void reject_stores_nothing_and_nobody_misses_it(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_REJECT);
    send_words(ends.out, "a b c");
    assert_error(send_text(ends.out, "urgent", QOS(.priority = 9)), -ENOBUFS, CHANNEL, "full");
    expect_text(ends.in, "a");
    send_words(ends.out, "d");
    expect_words(ends.in, "b c d");
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void oldest_evicts_the_first_stored_from_whichever_lane(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_OLDEST);
    send_words(ends.out, "a9 b1 c5 d0 e7");
    assert_int_equal(expect_text(ends.in, "e7").missed, 2);
    expect_words(ends.in, "c5 d0");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.evicted, 2);
}

static void lowest_evicts_only_for_a_higher_priority(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_LOWEST);
    send_words(ends.out, "a5 b2 c2");
    assert_result(send_text(ends.out, "equal", QOS(.priority = 2)), LANEBUS_DISCARDED);
    send_words(ends.out, "d3");
    expect_words(ends.in, "a5 d3 c2");
    assert_int_equal(lanebus_consumer_missed(ends.in), 2);
}

static void newest_discards_and_the_next_stored_message_says_so(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_small(f, LANEBUS_FULL_NEWEST);
    send_words(ends.out, "a b c");
    assert_result(send_text(ends.out, "d", QOS(.priority = 9)), LANEBUS_DISCARDED);
    assert_result(send_text(ends.out, "e", NULL), LANEBUS_DISCARDED);
    struct lanebus_consumer *late = open_consumer(f->bus, CHANNEL);
    assert_int_equal(lanebus_consumer_missed(ends.in), 2);
    assert_int_equal(expect_text(ends.in, "a").missed, 0);
    expect_words(ends.in, "b c");
    send_words(ends.out, "f");
    assert_int_equal(expect_text(ends.in, "f").missed, 2);
    assert_int_equal(expect_text(late, "f").missed, 0);
}

static void expired_messages_go_before_any_policy_applies(void **state)
{
    struct fixture *f = *state;
    for (int64_t policy = LANEBUS_FULL_BLOCK; policy <= LANEBUS_FULL_REJECT; policy++) {
        struct ends ends = open_small(f, policy);
        send_words(ends.out, "a0 b4");
        assert_ok(send_text(ends.out, "stale", QOS(.priority = 8, .ttl_ms = 1)));
        let_time_pass(MILLISECOND);
        send_words(ends.out, "c4");
        expect_words(ends.in, "b4 c4 a0");
        assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 1);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void the_reserve_lets_only_an_alarm_pass_a_full_channel(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(
        f->bus, SETTINGS(.max_messages = 3, .reserve = 2, .when_full = LANEBUS_FULL_REJECT));
    send_words(ends.out, "a b c");
    assert_result(send_text(ends.out, "x", QOS(.priority = 8)), -ENOBUFS);
    send_words(ends.out, "fire9 flood9");
    assert_result(send_text(ends.out, "x", QOS(.priority = 9)), -ENOBUFS);
    expect_words(ends.in, "fire9 flood9 a b c");
}

static void the_default_limit_is_exact_and_one_lane_can_use_it_all(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.when_full = LANEBUS_FULL_REJECT));
    for (uint64_t key = 0; key < 65536; key++)
        assert_ok(send_payload(ends.out, 512, key)); /* reaches max-bytes at the same time */
    assert_result(send_payload(ends.out, 0, 0), -ENOBUFS);
    for (uint64_t key = 0; key < 65536; key++)
        expect_payload(ends.in, 512, key);
}

static void room_that_an_idle_producer_could_use_is_free_for_others(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_messages = 5000, .when_full = LANEBUS_FULL_REJECT));
    struct lanebus_producer *idle = open_producer(f->bus, CHANNEL);
    send_words(idle, "x");
    for (int i = 1; i < 5000; i++)
        send_words(ends.out, "x");
    assert_result(send_text(idle, "x", NULL), -ENOBUFS);
    assert_result(send_text(ends.out, "x", NULL), -ENOBUFS);
}

enum { RACERS = 4, RACE_SIZE = 100 };

struct race {
    atomic_int ready;
    _Atomic int64_t stored;
};

static void race_until_refused(void *argument)
{
    struct race *race = argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    int64_t stored = 0;
    int result;
    for (race->ready++; race->ready < RACERS;)
        sched_yield();
    while ((result = send_payload(out, RACE_SIZE, 0)) == 0)
        if (++stored % 500 == 0)
            sched_yield();
    assert_result(result, -ENOBUFS);
    race->stored += stored;
}

static void producers_that_race_pass_a_limit_by_one_send_each_at_most(void **state)
{
    enum { ROOM = 5000 };
    struct fixture *f = *state;
    for (int round = 0; round < 12; round++) {
        struct race *race = shared_memory(sizeof(*race));
        struct child *racers[RACERS];
        struct lanebus_settings *settings =
            SETTINGS(.order = LANEBUS_ORDER_PRIORITY + round % 3, .when_full = LANEBUS_FULL_REJECT);
        if (round % 2)
            settings->max_messages = ROOM;
        else
            settings->max_bytes = (int64_t)ROOM * RACE_SIZE;
        open_ends(f->bus, settings);
        for (int i = 0; i < RACERS; i++)
            racers[i] = child_fork(race_until_refused, race);
        for (int i = 0; i < RACERS; i++)
            assert_int_equal(child_wait(racers[i]), 0);
        assert_in_range(race->stored, ROOM, ROOM + RACERS - 1);
        assert_int_equal(stat_of(f->bus, CHANNEL).messages, race->stored);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void under_any_order_oldest_keeps_roughly_the_newest_of_several_producers(void **state)
{
    enum { ROOM = 2000, SENDS = 20 * ROOM };
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.order = LANEBUS_ORDER_ANY, .max_messages = ROOM,
                                                  .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_producer *out[] = { ends.out, open_producer(f->bus, CHANNEL) };
    for (int i = 0; i < SENDS; i++)
        assert_ok(lanebus_send_with(out[i % 2], &i, sizeof(i), QOS(.priority = i % 3)));
    struct lanebus_message message;
    for (int i = 0; i < ROOM; i++) {
        assert_ok(lanebus_receive(ends.in, &message, 0));
        assert_in_range(*(const int *)message.data, SENDS - 2 * ROOM, SENDS);
    }
    expect_nothing(ends.in);
    assert_int_equal(lanebus_consumer_missed(ends.in), SENDS - ROOM);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.evicted, SENDS - ROOM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(block_times_out_and_names_the_slowest_consumer),
        BUS_TEST(a_negative_send_timeout_is_refused),
        BUS_TEST(one_receive_releases_a_blocked_send),
        BUS_TEST(closing_the_slowest_consumer_releases_a_blocked_send),
        BUS_TEST(an_expiry_releases_a_blocked_send),
        BUS_TEST(a_change_of_policy_releases_a_blocked_send),
        BUS_TEST(a_batch_that_must_wait_for_room_first_wakes_its_consumer),
        BUS_TEST(reject_stores_nothing_and_nobody_misses_it),
        BUS_TEST(oldest_evicts_the_first_stored_from_whichever_lane),
        BUS_TEST(lowest_evicts_only_for_a_higher_priority),
        BUS_TEST(newest_discards_and_the_next_stored_message_says_so),
        BUS_TEST(expired_messages_go_before_any_policy_applies),
        BUS_TEST(the_reserve_lets_only_an_alarm_pass_a_full_channel),
        BUS_TEST(the_default_limit_is_exact_and_one_lane_can_use_it_all),
        BUS_TEST(room_that_an_idle_producer_could_use_is_free_for_others),
        BUS_TEST(producers_that_race_pass_a_limit_by_one_send_each_at_most),
        BUS_TEST(under_any_order_oldest_keeps_roughly_the_newest_of_several_producers),
    };
    return run_on_default_loop(tests);
}

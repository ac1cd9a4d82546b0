/* Named subscriptions: where they start, how long they last, and how they coexist. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <string.h>

static void a_named_subscription_starts_at_its_first_open_and_resumes_where_it_was(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "before");
    lanebus_consumer_close(&ends.in);
    struct lanebus_consumer *in = open_named(f->bus, "audit");
    send_words(ends.out, "a b");
    expect_delivery(in, "a", 1);
    expect_delivery(in, "b", 1);
    lanebus_consumer_close(&in);

    send_words(ends.out, "c");
    in = open_named(f->bus, "audit");
    expect_delivery(in, "b", 2);
    expect_words(in, "c");
    assert_int_equal(stat_of(f->bus, CHANNEL).subscription_count, 1);
}

static void each_subscription_gets_every_message_and_its_consumers_divide_them(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *first = open_named(f->bus, "pool"),
                            *second = open_named(f->bus, "pool");
    struct lanebus_consumer *audit = open_named(f->bus, "audit");
    send_words(ends.out, "a b c");
    refuse_job(first, "a", 1);
    expect_delivery(second, "a", 2);
    expect_words(first, "b c");
    expect_nothing(second);
    expect_delivery(audit, "a", 1);
    expect_words(audit, "b c");
    expect_words(ends.in, "a b c");
    assert_int_equal(subscription_named(f->bus, "pool").consumer_count, 2);
    assert_int_equal(stat_of(f->bus, CHANNEL).consumers, 4);
    assert_int_equal(stat_of(f->bus, CHANNEL).subscription_count, 3);
}

static void a_message_that_several_subscriptions_hold_is_stored_once(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *first = open_named(f->bus, "one"), *second = open_named(f->bus, "two");
    send_words(open_producer(f->bus, CHANNEL), "held");
    expect_text(first, "held");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    expect_text(second, "held");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).bytes, 4);
    expect_nothing(first);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    expect_nothing(second);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void only_the_creator_of_a_subscription_is_given_the_history(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.history = 2)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    send_words(out, "a b c");
    struct lanebus_consumer *creator = open_named(f->bus, "pool"),
                            *joiner = open_named(f->bus, "pool");
    expect_nothing(joiner);
    struct lanebus_message old = expect_text(creator, "b");
    assert_true(old.history);
    assert_int_equal(old.receipt, 0);
    expect_words(creator, "c");
    send_words(out, "d");
    assert_false(expect_delivery(creator, "d", 1).history);
}

static void a_subscription_keeps_a_dynamic_channel_until_it_is_deleted(void **state)
{
    struct fixture *f = *state;
    subscribe_and_leave(f->bus, "audit");
    assert_int_equal(subscription_named(f->bus, "audit").consumer_count, 0);
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "audit"));
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void unsubscribing_drops_what_waits_and_is_refused_while_in_use(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *in = open_named(f->bus, "audit");
    send_words(out, "returned waiting");
    expect_text(in, "returned");
    assert_error(lanebus_unsubscribe(f->bus, CHANNEL, "audit"), -EBUSY, "audit");
    lanebus_consumer_close(&in);
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "audit"));
    assert_error(lanebus_unsubscribe(f->bus, CHANNEL, "audit"), -ENOENT, "audit");
    assert_error(lanebus_unsubscribe(f->bus, "nowhere", "audit"), -ENOENT, "nowhere");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
    assert_result(send_text(out, "unheard", NULL), LANEBUS_UNHEARD);

    in = open_named(f->bus, "audit");
    send_words(out, "fresh");
    expect_words(in, "fresh");
}

static void an_abandoned_subscription_fills_the_channel_by_name_until_it_is_deleted(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    subscribe_and_leave(f->bus, "forgotten");
    send_words(ends.out, "fills");
    expect_words(ends.in, "fills");
    assert_ok(lanebus_producer_set_timeout(ends.out, 0));
    assert_error(send_text(ends.out, "refused", NULL), -EAGAIN, "forgotten");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "forgotten"));
    assert_ok(task_finish(sender));
    expect_words(ends.in, "late");
}

static void a_purge_acts_on_one_subscription_or_on_all(void **state)
{
    struct fixture *f = *state;
    uint64_t count;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *one = open_named(f->bus, "one"), *two = open_named(f->bus, "two");
    send_words(out, "a b");
    assert_ok(lanebus_purge(f->bus, CHANNEL, "one", &count));
    assert_int_equal(count, 2);
    expect_nothing(one);
    expect_words(two, "a b");

    send_words(out, "c");
    assert_ok(lanebus_purge(f->bus, CHANNEL, NULL, NULL));
    expect_nothing(one);
    expect_nothing(two);
}

static void subscriptions_count_against_max_consumers(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_consumers = 2)));
    subscribe_and_leave(f->bus, "one");
    subscribe_and_leave(f->bus, "two");
    assert_error(
        lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.subscription = "three"), &in),
        -EUSERS, "max-consumers");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, NULL, &in), -EUSERS, "max-consumers");
    subscribe_and_leave(f->bus, "one");
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "two"));
    open_named(f->bus, "three");
}

static void a_subscription_needs_a_valid_name_and_cannot_be_lossy(void **state)
{
    struct fixture *f = *state;
    char longest[LANEBUS_NAME_MAX + 2] = "";
    struct lanebus_consumer *in;
    memset(longest, 'n', LANEBUS_NAME_MAX + 1);
    const struct lanebus_consumer_options *refused[] = {
        CONSUMER_OPTIONS(.subscription = longest),
        CONSUMER_OPTIONS(.subscription = "two\nlines"),
        CONSUMER_OPTIONS(.subscription = "viewer", .lossy = 1),
        CONSUMER_OPTIONS(.subscription = "viewer", .depth = 1),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_result(lanebus_consumer_open(f->bus, CHANNEL, refused[i], &in), -EINVAL);
    assert_false(channel_exists(f->bus, CHANNEL));

    longest[LANEBUS_NAME_MAX] = '\0';
    open_named(f->bus, longest);
    assert_int_equal(subscription_named(f->bus, longest).consumer_count, 1);
}

/* Only a real-time channel has a limit within reach: about twice max-messages. */
static void a_receive_past_the_limit_on_held_messages_is_refused_and_loses_nothing(void **state)
{
    struct fixture *f = *state;
    enum { MESSAGES = 256 };
    static const char *const names[] = { "one", "two", "three" };
    struct lanebus_consumer *workers[COUNT_OF(names)];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL,
                                     SETTINGS(.realtime = 1, .max_messages = MESSAGES,
                                              .max_bytes = 4 * KIB, .max_producers = 1,
                                              .max_consumers = COUNT_OF(names))));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        workers[i] = open_consumer_with(
            f->bus, CHANNEL, CONSUMER_OPTIONS(.subscription = names[i], .manual_ack = 1));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    for (uint64_t key = 0; key < MESSAGES; key++) {
        assert_ok(send_payload(out, 8, key));
        expect_payload(workers[0], 8, key);
        expect_payload(workers[1], 8, key);
    }
    uint64_t held = 0;
    int result;
    while ((result = lanebus_receive(workers[2], &(struct lanebus_message){ 0 }, 0)) == 0)
        held++;
    assert_error(result, -ENOBUFS, CHANNEL);
    assert_int_equal(subscription_named(f->bus, "three").backlog, MESSAGES - held);
    assert_ok(lanebus_ack_all(workers[0]));
    for (uint64_t key = held; key < MESSAGES; key++)
        assert_int_equal(expect_payload(workers[2], 8, key).deliveries, 1);
}

static void no_policy_takes_from_one_subscription_what_another_keeps_stored(void **state)
{
    struct fixture *f = *state;
    static const int64_t policies[] = { LANEBUS_FULL_OLDEST, LANEBUS_FULL_LOWEST };
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_messages = 3)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *holder = open_consumer_with(
        f->bus, CHANNEL, CONSUMER_OPTIONS(.subscription = "holder", .manual_ack = 1));
    struct lanebus_consumer *behind = open_named(f->bus, "behind");
    send_words(out, "a b c");
    expect_words(holder, "a b c");
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.when_full = policies[i])));
        assert_result(send_text(out, "urgent", QOS(.priority = 8)), LANEBUS_DISCARDED);
    }
    expect_words(behind, "a b c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_named_subscription_starts_at_its_first_open_and_resumes_where_it_was),
        BUS_TEST(each_subscription_gets_every_message_and_its_consumers_divide_them),
        BUS_TEST(a_message_that_several_subscriptions_hold_is_stored_once),
        BUS_TEST(only_the_creator_of_a_subscription_is_given_the_history),
        BUS_TEST(a_subscription_keeps_a_dynamic_channel_until_it_is_deleted),
        BUS_TEST(unsubscribing_drops_what_waits_and_is_refused_while_in_use),
        BUS_TEST(an_abandoned_subscription_fills_the_channel_by_name_until_it_is_deleted),
        BUS_TEST(a_purge_acts_on_one_subscription_or_on_all),
        BUS_TEST(subscriptions_count_against_max_consumers),
        BUS_TEST(a_subscription_needs_a_valid_name_and_cannot_be_lossy),
        BUS_TEST(a_receive_past_the_limit_on_held_messages_is_refused_and_loses_nothing),
        BUS_TEST(no_policy_takes_from_one_subscription_what_another_keeps_stored),
    };
    return run_on_default_loop(tests);
}

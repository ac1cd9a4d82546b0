/* Sharing messages among workers, acknowledging them and giving them back. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <unistd.h>

static void each_message_goes_to_one_worker_in_order_of_priority(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b9 c d0");
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    expect_delivery(first, "b9", 1);
    expect_delivery(second, "a", 1);
    expect_delivery(second, "c", 1);
    expect_delivery(first, "d0", 1);
    expect_nothing(first);
    expect_nothing(second);
}

static void the_next_receive_acknowledges_even_if_it_finds_nothing(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b");
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    expect_delivery(worker, "a", 1);
    expect_counts(f->bus, .backlog = 1, .held = 1);
    expect_delivery(worker, "b", 1);
    expect_counts(f->bus, .held = 1);
    expect_nothing(worker);
    expect_counts(f->bus, .held = 0);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void a_receive_acknowledges_before_it_sleeps(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_messages = 1));
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    send_words(out, "fills");
    expect_text(worker, "fills");
    struct task *sender = task_start_blocked(send_forever, out);
    expect_delivery(worker, "late", 1);
    assert_ok(task_finish(sender));
}

static void a_close_gives_back_what_was_not_acknowledged(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b c");
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    finish_job(worker, "a", 1);
    lanebus_consumer_close(&worker);
    worker = open_automatic_worker(f->bus);
    expect_delivery(worker, "b", 1);
    lanebus_consumer_close(&worker);

    expect_counts(f->bus, .backlog = 2);
    worker = open_automatic_worker(f->bus);
    expect_delivery(worker, "b", 2);
    expect_delivery(worker, "c", 1);
}

static void manual_acknowledgement_settles_one_message_or_all_that_the_worker_holds(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b c others");
    struct lanebus_consumer *worker = open_worker(f->bus), *other = open_worker(f->bus);
    expect_text(worker, "a");
    struct lanebus_message middle = expect_text(worker, "b");
    expect_text(worker, "c");
    expect_text(other, "others");
    expect_nothing(worker);
    expect_counts(f->bus, .held = 4);
    assert_ok(lanebus_ack(worker, &middle));
    expect_counts(f->bus, .held = 3);
    assert_ok(lanebus_ack_all(worker));
    assert_ok(lanebus_ack_all(worker));
    expect_counts(f->bus, .held = 1);
    lanebus_consumer_close(&other);
    expect_words(worker, "others");
}

static void a_batch_is_held_whole_until_the_next_receive(void **state)
{
    struct fixture *f = *state;
    static const char *const texts[] = { "a", "b", "c" };
    struct lanebus_message batch[COUNT_OF(texts)];
    send_words(work_create(f->bus, NULL), "a b c d");
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    assert_result(lanebus_receive_batch(worker, batch, COUNT_OF(batch), 0), COUNT_OF(batch));
    for (size_t i = 0; i < COUNT_OF(batch); i++)
        assert_text(&batch[i], texts[i]);
    expect_counts(f->bus, .backlog = 1, .held = 3);
    assert_ok(lanebus_give_back(worker, &batch[1]));
    expect_delivery(worker, "b", 2);
    expect_counts(f->bus, .backlog = 1, .held = 1);
}

static void a_message_given_back_comes_ahead_of_its_lane_but_not_of_a_higher_one(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    send_words(out, "a4 b4 c0");
    refuse_job(first, "a4", 1);
    send_words(out, "d9");
    finish_job(second, "d9", 1);
    refuse_job(second, "a4", 2);
    finish_job(first, "a4", 3);
    expect_words(first, "b4 c0");
}

static void under_fifo_a_message_given_back_comes_first_whatever_its_priority(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.order = LANEBUS_ORDER_FIFO)), "a0 b9");
    struct lanebus_consumer *worker = open_worker(f->bus);
    refuse_job(worker, "a0", 1);
    expect_words(worker, "a0 b9");
}

static void a_redelivery_keeps_the_identity_of_the_message(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *worker = open_worker(f->bus);
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_PRECISE_TIME));
    send_words(out, "a7 b7");
    finish_job(worker, "a7", 1);
    struct lanebus_message first = expect_delivery(worker, "b7", 1);
    assert_int_equal(first.sender, lanebus_producer_id(out));
    lanebus_producer_close(&out);
    send_words(open_producer(f->bus, CHANNEL), "successor7");
    finish_job(worker, "successor7", 1);
    assert_ok(lanebus_give_back(worker, &first));

    struct lanebus_message again = expect_delivery(open_worker(f->bus), "b7", 2);
    assert_int_equal(again.serial, first.serial);
    assert_int_equal(again.sender, first.sender);
    assert_int_equal(again.sender_pid, getpid());
    assert_int_equal(again.time_ns, first.time_ns);
    assert_int_equal(again.priority, 7);
    assert_int_equal(again.missed, 0);
}

static void giving_back_or_closing_wakes_a_sleeping_worker(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "job");
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    struct lanebus_message job = expect_text(first, "job");
    struct task *sleeper = task_start_blocked(receive_forever, second);
    assert_ok(lanebus_give_back(first, &job));
    assert_ok(task_finish(sleeper));

    sleeper = task_start_blocked(receive_forever, first);
    lanebus_consumer_close(&second);
    assert_ok(task_finish(sleeper));
}

static void assert_stale(struct lanebus_consumer *worker, const struct lanebus_message *job)
{
    assert_result(lanebus_ack(worker, job), -ESTALE);
    assert_result(lanebus_give_back(worker, job), -ESTALE);
    assert_result(lanebus_extend(worker, job, SECOND), -ESTALE);
}

static void a_receipt_is_good_once_and_only_for_its_holder(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b");
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct lanebus_message first = expect_delivery(worker, "a", 1);
    assert_stale(open_worker(f->bus), &first);
    assert_ok(lanebus_give_back(worker, &first));
    assert_stale(worker, &first);
    struct lanebus_message second = expect_delivery(worker, "a", 2);
    assert_stale(worker, &first);
    assert_ok(lanebus_ack(worker, &second));
    assert_stale(worker, &second);
    expect_delivery(worker, "b", 1);
    assert_stale(worker, &second);
    expect_counts(f->bus, .held = 1);
}

static void a_message_from_a_plain_topic_needs_no_acknowledgement(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "news");
    struct lanebus_message message = expect_text(ends.in, "news");
    assert_int_equal(message.receipt, 0);
    assert_int_equal(message.deliveries, 1);
    assert_ok(lanebus_ack(ends.in, &message));
    assert_ok(lanebus_ack_all(ends.in));
    assert_result(lanebus_give_back(ends.in, &message), -ENOTSUP);
    expect_nothing(ends.in);
}

static void stat_shows_what_each_worker_holds(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a9 bb4 ccc4");
    struct lanebus_consumer *busy = open_consumer_with(
        f->bus, CHANNEL,
        CONSUMER_OPTIONS(.subscription = work_subscription(), .manual_ack = 1, .label = "busy"));
    open_worker(f->bus);
    expect_text(busy, "a9");
    expect_text(busy, "bb4");
    assert_int_equal(consumer_labelled(f->bus, "busy").held, 2);
    assert_int_equal(consumer_labelled(f->bus, "busy").pid, getpid());
    assert_int_equal(consumer_labelled(f->bus, program_invocation_short_name).held, 0);
    assert_int_equal(work_stat(f->bus).consumer_count, 2);
    assert_true(work_stat(f->bus).oldest_age_ns >= 0);

    struct lanebus_channel_stat stat = stat_of(f->bus, CHANNEL);
    assert_int_equal(stat.messages, 3);
    assert_int_equal(stat.bytes, 9);
    assert_int_equal(stat.depth[9], 1);
    assert_int_equal(stat.depth[4], 2);
}

static void a_producer_waits_for_workers_not_for_subscriptions_or_browsers(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    open_browser(f->bus);
    assert_result(lanebus_producer_wait_consumers(out, 1, 0), -ETIMEDOUT);
    struct task *waiter = task_start_blocked(wait_for_two_consumers, out);
    open_worker(f->bus);
    open_worker(f->bus);
    assert_ok(task_finish(waiter));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(each_message_goes_to_one_worker_in_order_of_priority),
        BUS_TEST(the_next_receive_acknowledges_even_if_it_finds_nothing),
        BUS_TEST(a_receive_acknowledges_before_it_sleeps),
        BUS_TEST(a_close_gives_back_what_was_not_acknowledged),
        BUS_TEST(manual_acknowledgement_settles_one_message_or_all_that_the_worker_holds),
        BUS_TEST(a_batch_is_held_whole_until_the_next_receive),
        BUS_TEST(a_message_given_back_comes_ahead_of_its_lane_but_not_of_a_higher_one),
        BUS_TEST(under_fifo_a_message_given_back_comes_first_whatever_its_priority),
        BUS_TEST(a_redelivery_keeps_the_identity_of_the_message),
        BUS_TEST(giving_back_or_closing_wakes_a_sleeping_worker),
        BUS_TEST(a_receipt_is_good_once_and_only_for_its_holder),
        BUS_TEST(a_message_from_a_plain_topic_needs_no_acknowledgement),
        BUS_TEST(stat_shows_what_each_worker_holds),
        BUS_TEST(a_producer_waits_for_workers_not_for_subscriptions_or_browsers),
    };
    return run_on_both_forms(tests);
}

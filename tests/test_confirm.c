/* confirm=yes: a producer waits for acknowledgement, and learns who failed. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REMEMBERED = 16 };

static struct lanebus_producer *create_confirmed(struct lanebus *bus,
                                                 struct lanebus_settings *settings)
{
    settings->confirm = 1;
    assert_ok(lanebus_channel_create(bus, CHANNEL, settings));
    return open_producer(bus, CHANNEL);
}

static struct lanebus_consumer *open_labelled(struct lanebus *bus, const char *label)
{
    return open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.label = label, .manual_ack = 1));
}

static int wait_forever(void *producer)
{
    return lanebus_wait_acknowledged(producer, LANEBUS_FOREVER, NULL, NULL);
}

static void expect_no_failure(struct lanebus_producer *out)
{
    struct lanebus_failure failure;
    size_t count = 1;
    assert_ok(lanebus_wait_acknowledged(out, 0, &failure, &count));
    assert_int_equal(count, 0);
}

/* The wait gives `result`, and lists one failure. */
static struct lanebus_failure expect_failure(struct lanebus_producer *out, int result,
                                             enum lanebus_failure_cause cause, const char *label)
{
    struct lanebus_failure failures[2];
    size_t count = COUNT_OF(failures);
    int64_t timeout = result == -ETIMEDOUT ? MILLISECOND : PATIENCE;
    assert_result(lanebus_wait_acknowledged(out, timeout, failures, &count), result);
    assert_int_equal(count, 1);
    assert_int_equal(failures[0].cause, cause);
    assert_string_equal(failures[0].label, label);
    return failures[0];
}

static void waiting_for_acknowledgement_needs_confirm(void **state)
{
    struct fixture *f = *state;
    assert_error(wait_forever(open_ends(f->bus, QUEUE()).out), -ENOTSUP, "confirm");
}

static void the_wait_lasts_until_every_consumer_has_acknowledged(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct lanebus_consumer *quick = open_consumer(f->bus, CHANNEL),
                            *slow = open_labelled(f->bus, "slow");
    open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
    expect_no_failure(out);
    send_words(out, "a b9");
    expect_words(quick, "b9 a");
    struct lanebus_failure pending =
        expect_failure(out, -ETIMEDOUT, LANEBUS_FAILED_PENDING, "slow");
    assert_int_equal(pending.consumer, consumer_labelled(f->bus, "slow").id);
    assert_int_equal(pending.pid, getpid());

    expect_delivery(slow, "b9", 1);
    finish_job(slow, "a", 1);
    expect_failure(out, -ETIMEDOUT, LANEBUS_FAILED_PENDING, "slow");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    struct task *waiter = task_start_blocked(wait_forever, out);
    assert_ok(lanebus_ack_all(slow));
    assert_ok(task_finish(waiter));
}

static void a_producer_waits_for_its_own_messages_only(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct lanebus_consumer *in = open_labelled(f->bus, "reader");
    struct lanebus_producer *other = open_producer(f->bus, CHANNEL);
    send_words(other, "theirs");
    send_words(out, "mine");
    expect_text(in, "theirs");
    finish_job(in, "mine", 1);
    expect_no_failure(out);
    expect_failure(other, -ETIMEDOUT, LANEBUS_FAILED_PENDING, "reader");
    lanebus_producer_close(&other);
    expect_no_failure(open_producer(f->bus, CHANNEL));
}

static void an_interrupt_or_a_deletion_ends_the_wait(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    open_labelled(f->bus, "idle");
    send_words(out, "a");
    struct task *waiter = task_start_blocked(wait_forever, out);
    lanebus_producer_interrupt(out);
    assert_result(task_finish(waiter), -EINTR);
    waiter = task_start_blocked(wait_forever, out);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_result(task_finish(waiter), -EIDRM);
}

static void a_consumer_that_closes_fails_once_and_only_if_it_owes_something(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct lanebus_consumer *tidy = open_labelled(f->bus, "tidy"),
                            *quitter = open_labelled(f->bus, "quitter");
    struct lanebus_consumer *steady = open_labelled(f->bus, "steady");
    send_words(out, "a");
    finish_job(tidy, "a", 1);
    finish_job(steady, "a", 1);
    lanebus_consumer_close(&tidy);
    lanebus_consumer_close(&quitter);
    expect_failure(out, -ECOMM, LANEBUS_FAILED_GONE, "quitter");
    send_words(out, "b");
    finish_job(steady, "b", 1);
    expect_no_failure(out);
}

static void take_a_message_and_stop(void *unused)
{
    (void)unused;
    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *in = open_labelled(bus, "victim");
    raise(SIGSTOP);
    expect_delivery(in, "a", 1);
    raise(SIGKILL);
}

static void a_consumer_that_dies_is_named_with_its_process(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct child *victim = run_until_stopped(take_a_message_and_stop, NULL);
    send_words(out, "a");
    child_signal(victim, SIGCONT);
    assert_int_equal(expect_failure(out, -ECOMM, LANEBUS_FAILED_GONE, "victim").pid, victim->pid);
    assert_int_equal(child_wait(victim), KILLED_BY(SIGKILL));
}

static void detach_stops_delivery_to_a_late_consumer_and_tells_it(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS(.max_messages = 1));
    struct lanebus_consumer *late = open_labelled(f->bus, "late"),
                            *steady = open_labelled(f->bus, "steady");
    send_words(out, "a");
    finish_job(steady, "a", 1);
    struct lanebus_message held = hold_too_long(f->bus, late);
    expect_failure(out, -ECOMM, LANEBUS_FAILED_LATE, "late");
    assert_true(consumer_labelled(f->bus, "late").detached);
    assert_false(consumer_labelled(f->bus, "steady").detached);

    for (uint64_t key = 0; key < 2000; key++) {
        assert_ok(send_payload(out, 3000, key));
        expect_payload(steady, 3000, key);
        assert_ok(lanebus_ack_all(steady));
    }
    expect_no_failure(out);
    assert_text(&held, "a");
    assert_result(lanebus_ack(late, &held), -ESTALE);
    assert_error(lanebus_receive(late, &held, 0), -ECONNABORTED, "ack-timeout");
}

static void detaching_wakes_a_consumer_that_sleeps_on_a_late_message(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS(.ack_timeout_ms = 30));
    struct lanebus_consumer *late = open_labelled(f->bus, "late");
    send_words(out, "a");
    expect_text(late, "a");
    assert_result(task_finish(task_start(receive_forever, late)), -ECONNABORTED);
}

static void keep_redelivers_to_a_late_consumer(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        create_confirmed(f->bus, SETTINGS(.on_failure = LANEBUS_FAILURE_KEEP));
    struct lanebus_consumer *late = open_labelled(f->bus, "late");
    send_words(out, "a");
    hold_too_long(f->bus, late);
    finish_job(late, "a", 2);
    expect_failure(out, 0, LANEBUS_FAILED_LATE, "late");
    assert_false(consumer_labelled(f->bus, "late").detached);
}

static void a_consumer_that_uses_up_the_deliveries_fails(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS(.max_deliveries = 2));
    struct lanebus_consumer *fussy = open_labelled(f->bus, "fussy");
    send_words(out, "a");
    refuse_job(fussy, "a", 1);
    expect_failure(out, -ETIMEDOUT, LANEBUS_FAILED_PENDING, "fussy");
    refuse_job(fussy, "a", 2);
    expect_failure(out, -ECOMM, LANEBUS_FAILED_SPENT, "fussy");
    expect_no_failure(out);
}

static void
a_failed_worker_is_listed_but_the_wait_succeeds_if_another_finishes_its_job(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, QUEUE());
    struct lanebus_consumer *quitter = open_labelled(f->bus, "quitter");
    send_words(out, "a");
    expect_text(quitter, "a");
    lanebus_consumer_close(&quitter);
    finish_job(open_worker(f->bus), "a", 2);
    expect_failure(out, 0, LANEBUS_FAILED_GONE, "quitter");
}

static void a_named_subscription_is_pending_as_a_whole_until_it_is_deleted(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    subscribe_and_leave(f->bus, "audit");
    send_words(out, "a");
    assert_int_equal(expect_failure(out, -ETIMEDOUT, LANEBUS_FAILED_PENDING, "audit").consumer, 0);
    struct task *waiter = task_start_blocked(wait_forever, out);
    assert_ok(lanebus_unsubscribe(f->bus, CHANNEL, "audit"));
    assert_result(task_finish(waiter), -ECOMM);
}

static void a_message_that_is_purged_evicted_or_expired_fails_the_wait(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        create_confirmed(f->bus, QUEUE(.max_messages = 1, .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "purged");
    assert_int_equal(work_operate(lanebus_purge, f->bus), 1);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);

    send_words(out, "evicted kept");
    finish_job(worker, "kept", 1);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);

    assert_ok(send_text(out, "expired", QOS(.ttl_ms = 1)));
    let_time_pass(2 * MILLISECOND);
    expect_nothing(worker);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);

    send_words(out, "fine");
    finish_job(worker, "fine", 1);
    expect_no_failure(out);
}

/* Has consumers labelled 0, 1, ... close on a message, in that order. */
static void fail_consumers(struct lanebus *bus, struct lanebus_producer *out, int count)
{
    char label[16];
    for (int i = 0; i < count; i++) {
        snprintf(label, sizeof(label), "%d", i);
        struct lanebus_consumer *in = open_labelled(bus, label);
        send_words(out, "a");
        lanebus_consumer_close(&in);
    }
}

static void the_latest_failures_are_listed_as_far_as_there_is_room(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct lanebus_failure failures[REMEMBERED + 4] = { 0 };
    size_t count = 2;
    fail_consumers(f->bus, out, 3);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, failures, &count), -ECOMM);
    assert_int_equal(count, 2);
    assert_int_equal(failures[2].cause, 0);

    count = COUNT_OF(failures);
    fail_consumers(f->bus, out, COUNT_OF(failures));
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, failures, &count), -ECOMM);
    assert_int_equal(count, REMEMBERED);
    unsigned long listed = 0;
    for (size_t i = 0; i < count; i++)
        listed |= 1UL << strtol(failures[i].label, NULL, 10);
    assert_int_equal(listed, ((1UL << REMEMBERED) - 1) << 4);
}

static void a_message_stored_before_any_consumer_that_acknowledges_fails_the_wait(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = create_confirmed(f->bus, SETTINGS());
    struct lanebus_consumer *viewer =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
    send_words(out, "viewed");
    struct lanebus_consumer *in = open_labelled(f->bus, "latecomer");
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);
    lanebus_consumer_close(&in);
    lanebus_consumer_close(&viewer);

    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.history = 1)));
    send_words(out, "remembered");
    in = open_labelled(f->bus, "latecomer");
    assert_int_equal(expect_text(in, "remembered").receipt, 0);
    send_words(out, "heard");
    finish_job(in, "heard", 1);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);
}

static void an_eviction_by_another_producer_ends_the_wait(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        create_confirmed(f->bus, QUEUE(.max_messages = 1, .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_producer *other = open_producer(f->bus, CHANNEL);
    send_words(out, "evicted");
    struct task *waiter = task_start_blocked(wait_forever, out);
    send_words(other, "usurper");
    assert_result(task_finish(waiter), -ECOMM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(waiting_for_acknowledgement_needs_confirm),
        BUS_TEST(the_wait_lasts_until_every_consumer_has_acknowledged),
        BUS_TEST(a_producer_waits_for_its_own_messages_only),
        BUS_TEST(an_interrupt_or_a_deletion_ends_the_wait),
        BUS_TEST(a_consumer_that_closes_fails_once_and_only_if_it_owes_something),
        BUS_TEST(a_consumer_that_dies_is_named_with_its_process),
        BUS_TEST(detach_stops_delivery_to_a_late_consumer_and_tells_it),
        BUS_TEST(detaching_wakes_a_consumer_that_sleeps_on_a_late_message),
        BUS_TEST(keep_redelivers_to_a_late_consumer),
        BUS_TEST(a_consumer_that_uses_up_the_deliveries_fails),
        BUS_TEST(a_failed_worker_is_listed_but_the_wait_succeeds_if_another_finishes_its_job),
        BUS_TEST(a_named_subscription_is_pending_as_a_whole_until_it_is_deleted),
        BUS_TEST(a_message_that_is_purged_evicted_or_expired_fails_the_wait),
        BUS_TEST(the_latest_failures_are_listed_as_far_as_there_is_room),
        BUS_TEST(a_message_stored_before_any_consumer_that_acknowledges_fails_the_wait),
        BUS_TEST(an_eviction_by_another_producer_ends_the_wait),
    };
    return run_on_default_loop(tests);
}

/* Jobs that use up max-deliveries, and what an operator can do: retry, purge and browse. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>

static void fail_until_parked(struct lanebus *bus, uint32_t first, uint32_t last)
{
    struct lanebus_consumer *worker = open_worker(bus);
    for (uint32_t number = first; number <= last; number++)
        refuse_job(worker, "poison", number);
    expect_nothing(worker);
    lanebus_consumer_close(&worker);
    wait_until(work_stat(bus).parked == 1);
}

static void a_job_is_parked_after_max_deliveries_and_a_retry_grants_as_many_again(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.max_deliveries = 3)), "poison");
    fail_until_parked(f->bus, 1, 3);
    expect_counts(f->bus, .parked = 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    assert_int_equal(work_operate(lanebus_retry, f->bus), 1);
    expect_counts(f->bus, .backlog = 1);
    assert_int_equal(work_operate(lanebus_retry, f->bus), 0);
    fail_until_parked(f->bus, 4, 6);
}

static void the_last_delivery_can_still_succeed(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.max_deliveries = 2)), "job");
    struct lanebus_consumer *worker = open_worker(f->bus);
    refuse_job(worker, "job", 1);
    finish_job(worker, "job", 2);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void a_retry_wakes_a_sleeping_worker(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.max_deliveries = 1)), "poison");
    park_job(f->bus, "poison");
    struct task *sleeper = task_start_blocked(receive_forever, open_worker(f->bus));
    assert_ok(lanebus_retry(f->bus, CHANNEL, NULL, NULL));
    assert_ok(task_finish(sleeper));
    expect_counts(f->bus, .held = 1);
}

/* Leaves a job in each state, and two waiting. Returns the worker that holds one. */
static struct lanebus_consumer *put_a_job_in_each_state(struct lanebus *bus)
{
    struct lanebus_producer *out = work_create(bus, SETTINGS(.max_deliveries = 1));
    struct lanebus_consumer *worker = open_worker(bus);
    send_words(out, "parked done held returned waiting");
    park_job(bus, "parked");
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.max_deliveries = 5)));
    finish_job(worker, "done", 1);
    expect_text(worker, "held");
    refuse_job(worker, "returned", 1);
    refuse_job(worker, "returned", 2);
    send_words(out, "urgent9");
    expect_counts(bus, .backlog = 3, .held = 1, .parked = 1);
    return worker;
}

static void a_purge_drops_all_but_what_is_held(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *worker = put_a_job_in_each_state(f->bus);
    assert_int_equal(work_operate(lanebus_purge, f->bus), 4);
    expect_counts(f->bus, .held = 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.purged, 4);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 1);
    expect_nothing(worker);
    lanebus_consumer_close(&worker);
    send_words(open_producer(f->bus, CHANNEL), "later");
    expect_words(open_worker(f->bus), "held later");
}

static void purging_the_parked_leaves_the_rest(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *worker = put_a_job_in_each_state(f->bus);
    assert_int_equal(work_operate(lanebus_purge_parked, f->bus), 1);
    assert_int_equal(work_operate(lanebus_retry, f->bus), 0);
    expect_counts(f->bus, .backlog = 3, .held = 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.purged, 1);
    expect_words(worker, "urgent9 returned waiting");
}

static void a_browser_sees_the_delivered_jobs_then_the_waiting_and_takes_none(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *worker = put_a_job_in_each_state(f->bus);
    struct lanebus_consumer *browser = open_browser(f->bus);
    unsigned seen = 0;
    for (int i = 0; i < 3; i++) { /* in any order */
        static const char *const texts[] = { "held", "returned", "parked" };
        struct lanebus_message job;
        assert_ok(lanebus_receive(browser, &job, 0));
        unsigned which = job.parked ? 2 : job.deliveries == 2;
        assert_text(&job, texts[which]);
        assert_int_equal(job.deliveries, which == 1 ? 2 : 1);
        assert_int_equal(job.receipt, 0);
        seen |= 1U << which;
    }
    assert_int_equal(seen, 7);
    assert_int_equal(expect_text(browser, "urgent9").deliveries, 0);
    expect_words(browser, "waiting");
    lanebus_consumer_close(&browser);

    expect_counts(f->bus, .backlog = 3, .held = 1, .parked = 1);
    expect_delivery(worker, "urgent9", 1);
    expect_delivery(worker, "returned", 3);
}

static void a_browser_does_not_hold_the_channel_back(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 2, .when_full = LANEBUS_FULL_REJECT));
    send_words(out, "a b");
    struct lanebus_message seen = expect_text(open_browser(f->bus), "a");
    expect_words(open_automatic_worker(f->bus), "a b");
    send_words(out, "c d");
    assert_text(&seen, "a");
}

static void operations_name_the_channel_or_subscription_that_is_missing(void **state)
{
    struct fixture *f = *state;
    int (*const operations[])(struct lanebus *, const char *, const char *,
                              uint64_t *) = { lanebus_purge, lanebus_purge_parked, lanebus_retry };
    work_create(f->bus, NULL);
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        assert_error(operations[i](f->bus, "nowhere", NULL, NULL), -ENOENT, "nowhere");
        assert_error(operations[i](f->bus, CHANNEL, "nobody", NULL), -ENOENT, "nobody");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_job_is_parked_after_max_deliveries_and_a_retry_grants_as_many_again),
        BUS_TEST(the_last_delivery_can_still_succeed),
        BUS_TEST(a_retry_wakes_a_sleeping_worker),
        BUS_TEST(a_purge_drops_all_but_what_is_held),
        BUS_TEST(purging_the_parked_leaves_the_rest),
        BUS_TEST(a_browser_sees_the_delivered_jobs_then_the_waiting_and_takes_none),
        BUS_TEST(a_browser_does_not_hold_the_channel_back),
        BUS_TEST(operations_name_the_channel_or_subscription_that_is_missing),
    };
    return run_on_both_forms(tests);
}

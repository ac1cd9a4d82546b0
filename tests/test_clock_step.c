/* The date steps an hour forward, or back, for the test and its daemon. What is due in ten minutes
 * must not happen, and what is due in a moment must not wait for an hour. */
#include "tests/clock/shim.h"
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { HOUR_S = 3600, SOON_MS = 100, LATER_MS = 600000 };

static int64_t step_s;
static _Atomic int64_t *shift_s;

static int start_on_the_tests_clock(void **state)
{
    char path[FIXTURE_PATH_SIZE];
    fixture_bare(state);
    struct fixture *f = *state;
    snprintf(path, sizeof(path), "%s/clock", f->scratch);
    shift_s = clock_follow(path);
    assert_non_null(shift_s);
    fixture_set_daemon_variable(f, CLOCK_SHIFT_VARIABLE, path);
    fixture_preload(f, "tests/clock/shim.so");
    fixture_start_daemon(f);
    return 0;
}

#define CLOCK_TEST(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, start_on_the_tests_clock, fixture_teardown)

static void step_the_date(void)
{
    *shift_s += step_s;
}

static bool is_about(int64_t ns, int64_t expected_s)
{
    return llabs(ns - expected_s * SECOND) < PATIENCE;
}

/* Send times and ages are dates, so they show that the library and the daemon see the step. */
static void send_times_follow_the_date_and_the_order_does_not(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *in = open_automatic_worker(f->bus);
    send_words(out, "before");
    step_the_date();
    send_words(open_producer(f->bus, CHANNEL), "after");
    int64_t before = expect_text(in, "before").time_ns;
    assert_true(is_about(expect_text(in, "after").time_ns - before, step_s));

    send_words(out, "waiting");
    *shift_s += HOUR_S;
    assert_true(is_about(work_stat(f->bus).oldest_age_ns, HOUR_S));
}

static void send_with_both_ttls(struct lanebus *bus, const struct lanebus_settings *settings)
{
    struct lanebus_producer *out = work_create(bus, settings);
    assert_ok(send_text(out, "soon", QOS(.ttl_ms = SOON_MS)));
    assert_ok(send_text(out, "later", QOS(.ttl_ms = LATER_MS)));
}

static void messages_expire_neither_early_nor_late(void **state)
{
    struct fixture *f = *state;
    send_with_both_ttls(f->bus, NULL);
    step_the_date();
    let_time_pass(SOON_MS * MILLISECOND);
    expect_words(open_worker(f->bus), "later");
}

static void messages_restored_in_the_same_boot_expire_neither_early_nor_late(void **state)
{
    struct fixture *f = *state;
    send_with_both_ttls(f->bus, PERSISTENT());
    save_progress(f->bus);
    step_the_date();
    fixture_reboot(f);
    let_time_pass(SOON_MS * MILLISECOND);
    expect_words(open_worker(f->bus), "later");
}

static void held_jobs_are_redelivered_neither_early_nor_late(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = LATER_MS,
                                            .on_failure = LANEBUS_FAILURE_KEEP)),
               "later soon");
    struct lanebus_consumer *holder = open_worker(f->bus), *next = open_worker(f->bus);
    struct lanebus_message later = expect_delivery(holder, "later", 1);
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ack_timeout_ms = SOON_MS)));
    int64_t start = lanebus_now();
    expect_delivery(holder, "soon", 1);
    step_the_date();
    expect_delivery(next, "soon", 2);
    assert_true(lanebus_now() - start >= SOON_MS * MILLISECOND);
    assert_ok(lanebus_ack(holder, &later));
}

static int receive_briefly(void *consumer)
{
    return lanebus_receive(consumer, &(struct lanebus_message){ 0 }, SOON_MS * MILLISECOND);
}

static int send_briefly(void *producer)
{
    assert_ok(lanebus_producer_set_timeout(producer, SOON_MS * MILLISECOND));
    return send_text(producer, "late", NULL);
}

static int connect_briefly(void *bus)
{
    return lanebus_connect(BUS_OPTIONS(.timeout_ns = SOON_MS * MILLISECOND), bus);
}

static void expect_timeout_across_a_step(int (*call)(void *), void *argument, int error)
{
    int64_t start = lanebus_now();
    struct task *task = task_start(call, argument);
    let_time_pass(SOON_MS * MILLISECOND / 4);
    step_the_date();
    assert_result(task_finish(task), error);
    assert_true(lanebus_now() - start >= SOON_MS * MILLISECOND);
}

static void calls_time_out_neither_early_nor_late(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, PERSISTENT(.max_messages = 1));
    struct lanebus *refused;
    child_pause(f->daemon);
    expect_timeout_across_a_step(receive_briefly, ends.in, -EAGAIN);
    expect_timeout_across_a_step(send_briefly, ends.out, -ETIMEDOUT); /* for the disk */
    expect_timeout_across_a_step(send_briefly, ends.out, -EAGAIN);    /* for room */
    expect_timeout_across_a_step(connect_briefly, &refused, -ETIMEDOUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOCK_TEST(send_times_follow_the_date_and_the_order_does_not),
        CLOCK_TEST(messages_expire_neither_early_nor_late),
        CLOCK_TEST(messages_restored_in_the_same_boot_expire_neither_early_nor_late),
        CLOCK_TEST(held_jobs_are_redelivered_neither_early_nor_late),
        CLOCK_TEST(calls_time_out_neither_early_nor_late),
    };
    step_s = HOUR_S;
    int status = fixture_run(__FILE__ ", forward", tests, COUNT_OF(tests), false);
    step_s = -HOUR_S;
    return fixture_run(__FILE__ ", back", tests, COUNT_OF(tests), false) | status;
}

/* Workers that take longer than ack-timeout. */
#include "tests/support/work.h"

#include <errno.h>

/* Well past the moment at which a short ack-timeout would fire. */
#define A_WHILE (60 * MILLISECOND)

static void a_late_job_goes_to_a_sleeping_worker_and_never_early(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = 50)), "job");
    struct lanebus_consumer *late = open_worker(f->bus), *other = open_worker(f->bus);
    int64_t start = lanebus_now();
    expect_delivery(late, "job", 1);
    expect_delivery(other, "job", 2);
    assert_true(lanebus_now() - start >= 50 * MILLISECOND);
}

static void a_late_worker_is_told_so_and_goes_on(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b");
    struct lanebus_consumer *late = open_worker(f->bus), *other = open_worker(f->bus);
    struct lanebus_message job = hold_too_long(f->bus, late);
    assert_result(lanebus_extend(late, &job, SECOND), -ESTALE);
    struct lanebus_message again = expect_delivery(other, "a", 2);
    assert_result(lanebus_ack(late, &job), -ESTALE);
    assert_result(lanebus_give_back(late, &job), -ESTALE);
    expect_counts(f->bus, .backlog = 1, .held = 1);
    assert_ok(lanebus_ack(other, &again));
    finish_job(late, "b", 1);
}

static void the_next_receive_does_not_acknowledge_a_late_job(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b");
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    hold_too_long(f->bus, worker);
    expect_delivery(worker, "a", 2);
    expect_words(worker, "b");
}

static void acknowledging_all_reports_a_late_job_and_settles_the_rest(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "a b");
    struct lanebus_consumer *worker = open_worker(f->bus);
    hold_too_long(f->bus, worker);
    expect_delivery(open_worker(f->bus), "a", 2);
    expect_delivery(worker, "b", 1);
    assert_result(lanebus_ack_all(worker), -ESTALE);
    expect_counts(f->bus, .held = 1);
}

static void the_timeout_counts_from_delivery_not_from_sending(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = 40)), "job");
    struct lanebus_consumer *worker = open_worker(f->bus);
    let_time_pass(A_WHILE);
    int64_t start = lanebus_now();
    expect_delivery(worker, "job", 1);
    expect_delivery(worker, "job", 2);
    assert_true(lanebus_now() - start >= 40 * MILLISECOND);
}

static void extending_puts_off_the_timeout_of_one_job(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = 300)), "kept extended");
    struct lanebus_consumer *worker = open_worker(f->bus), *other = open_worker(f->bus);
    struct lanebus_message kept = expect_text(worker, "kept");
    assert_ok(lanebus_extend(worker, &kept, LANEBUS_FOREVER));
    struct lanebus_message extended = expect_text(worker, "extended");
    int64_t start = lanebus_now();
    assert_ok(lanebus_extend(worker, &extended, 400 * MILLISECOND));
    expect_delivery(other, "extended", 2);
    assert_true(lanebus_now() - start >= 400 * MILLISECOND);
    assert_ok(lanebus_ack(worker, &kept));
}

static void extending_neither_shortens_a_timeout_nor_starts_one(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "unlimited limited");
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct lanebus_message unlimited = expect_text(worker, "unlimited");
    assert_ok(lanebus_extend(worker, &unlimited, MILLISECOND));
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.ack_timeout_ms = 3600000)));
    struct lanebus_message limited = expect_text(worker, "limited");
    assert_ok(lanebus_extend(worker, &limited, MILLISECOND));
    let_time_pass(A_WHILE);
    assert_ok(lanebus_ack(worker, &unlimited));
    assert_ok(lanebus_ack(worker, &limited));
}

static void timeouts_use_up_the_deliveries_of_a_job(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = 5, .max_deliveries = 3)), "job");
    struct lanebus_consumer *worker = open_worker(f->bus);
    for (uint32_t number = 1; number <= 3; number++)
        expect_delivery(worker, "job", number);
    wait_until(work_stat(f->bus).parked == 1);
    expect_nothing(worker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_late_job_goes_to_a_sleeping_worker_and_never_early),
        BUS_TEST(a_late_worker_is_told_so_and_goes_on),
        BUS_TEST(the_next_receive_does_not_acknowledge_a_late_job),
        BUS_TEST(acknowledging_all_reports_a_late_job_and_settles_the_rest),
        BUS_TEST(the_timeout_counts_from_delivery_not_from_sending),
        BUS_TEST(extending_puts_off_the_timeout_of_one_job),
        BUS_TEST(extending_neither_shortens_a_timeout_nor_starts_one),
        BUS_TEST(timeouts_use_up_the_deliveries_of_a_job),
    };
    return run_on_both_loops(tests);
}

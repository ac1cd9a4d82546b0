/* A job that a worker holds stays intact, and delays no other. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>

#define MAX_BYTES MIB
#define HELD_KEY  UINT64_MAX

/* Within a block of its ring, and with an extent of its own. */
static const size_t sizes[] = { 100, 200 * KIB };

/* Passes enough through the channel to reuse all its memory several times. */
static void churn(struct lanebus_producer *out, struct lanebus_consumer *worker)
{
    for (uint64_t key = 0; key < 600; key++) {
        size_t size = key % 6 ? 3000 : 200 * KIB;
        assert_ok(send_payload(out, size, key));
        expect_payload(worker, size, key);
        assert_ok(lanebus_ack_all(worker));
    }
}

static void a_held_payload_stays_intact_and_is_redelivered_whole(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_bytes = MAX_BYTES));
    struct lanebus_consumer *holder = open_worker(f->bus), *other = open_worker(f->bus);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_ok(send_payload(out, sizes[i], HELD_KEY));
        struct lanebus_message held = expect_payload(holder, sizes[i], HELD_KEY);
        expect_nothing(holder);
        churn(out, other);
        assert_true(payload_matches(held.data, sizes[i], HELD_KEY));
        assert_ok(lanebus_give_back(holder, &held));
        assert_int_equal(expect_payload(other, sizes[i], HELD_KEY).deliveries, 2);
        assert_ok(lanebus_ack_all(other));
    }
}

static void a_late_worker_can_go_on_reading_a_job_that_another_has_finished(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_bytes = MAX_BYTES));
    struct lanebus_consumer *late = open_worker(f->bus), *other = open_worker(f->bus);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_ok(send_payload(out, sizes[i], HELD_KEY));
        struct lanebus_message held = hold_too_long(f->bus, late);
        expect_payload(other, sizes[i], HELD_KEY);
        assert_ok(lanebus_ack_all(other));
        expect_nothing(late);
        churn(out, other);
        assert_true(payload_matches(held.data, sizes[i], HELD_KEY));
        assert_result(lanebus_ack(late, &held), -ESTALE);
    }
}

static void a_parked_payload_stays_intact(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_bytes = MAX_BYTES, .max_deliveries = 1));
    struct lanebus_consumer *other = open_worker(f->bus);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct lanebus_consumer *failing = open_worker(f->bus);
        assert_ok(send_payload(out, sizes[i], HELD_KEY));
        expect_payload(failing, sizes[i], HELD_KEY);
        lanebus_consumer_close(&failing);
        wait_until(work_stat(f->bus).parked == 1);
        churn(out, other);
        assert_int_equal(work_operate(lanebus_retry, f->bus), 1);
        expect_payload(other, sizes[i], HELD_KEY);
        assert_ok(lanebus_ack_all(other));
    }
}

static void one_held_job_does_not_stall_millions_of_others(void **state)
{
    struct fixture *f = *state;
    const uint64_t others = SANITIZED ? 200000 : 2000000;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 1000, .max_bytes = MAX_BYTES));
    struct lanebus_consumer *holder = open_worker(f->bus), *other = open_automatic_worker(f->bus);
    assert_ok(lanebus_producer_set_timeout(out, 0));
    send_words(out, "slow");
    struct lanebus_message held = expect_text(holder, "slow");
    for (uint64_t key = 0; key < others; key++) {
        assert_ok(send_payload(out, 32, key));
        expect_payload(other, 32, key);
    }
    assert_text(&held, "slow");
    assert_in_range(stat_of(f->bus, CHANNEL).memory, 1, 8 * MAX_BYTES);
    assert_ok(lanebus_ack(holder, &held));
}

static void jobs_held_far_apart_leave_room_for_the_rest(void **state)
{
    struct fixture *f = *state;
    enum { HELD = 200, BETWEEN = 25, SIZE = 3000 };
    struct lanebus_message held[HELD];
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_bytes = MAX_BYTES));
    struct lanebus_consumer *holder = open_worker(f->bus), *other = open_automatic_worker(f->bus);
    assert_ok(lanebus_producer_set_timeout(out, 0));
    for (uint64_t i = 0; i < HELD; i++) {
        assert_ok(send_payload(out, 16, i));
        held[i] = expect_payload(holder, 16, i);
        for (uint64_t key = 0; key < BETWEEN; key++) {
            assert_ok(send_payload(out, SIZE, key));
            expect_payload(other, SIZE, key);
        }
    }
    for (uint64_t i = 0; i < HELD; i++)
        assert_true(payload_matches(held[i].data, 16, i));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_held_payload_stays_intact_and_is_redelivered_whole),
        BUS_TEST(a_late_worker_can_go_on_reading_a_job_that_another_has_finished),
        BUS_TEST(a_parked_payload_stays_intact),
        BUS_TEST(one_held_job_does_not_stall_millions_of_others),
        BUS_TEST(jobs_held_far_apart_leave_room_for_the_rest),
    };
    return run_on_both_forms(tests);
}

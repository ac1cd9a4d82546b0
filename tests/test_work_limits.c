/* Limits, discarding policies and TTL, where jobs are held, returned and parked. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>

enum { TTL_MS = 300 }; /* long enough to take a job before it expires */

static void held_returned_and_parked_jobs_count_exactly_against_max_messages(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(
        f->bus, SETTINGS(.max_messages = 4, .max_deliveries = 1, .when_full = LANEBUS_FULL_REJECT));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "parked held returned waiting");
    park_job(f->bus, "parked");
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.max_deliveries = 5)));
    struct lanebus_message held = expect_text(worker, "held");
    refuse_job(worker, "returned", 1);
    assert_result(send_text(out, "extra", NULL), -ENOBUFS);

    assert_ok(lanebus_ack(worker, &held));
    send_words(out, "a");
    assert_result(send_text(out, "extra", NULL), -ENOBUFS);
    assert_int_equal(work_operate(lanebus_purge_parked, f->bus), 1);
    send_words(out, "b");
    assert_result(send_text(out, "extra", NULL), -ENOBUFS);
    expect_words(worker, "returned waiting a b");
}

static void held_jobs_count_exactly_against_max_bytes(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_bytes = 4 * KIB, .when_full = LANEBUS_FULL_REJECT));
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct lanebus_message held;
    for (uint64_t key = 0; key < 4; key++) {
        assert_ok(send_payload(out, KIB, key));
        held = expect_payload(worker, KIB, key);
    }
    assert_result(send_payload(out, 1, 0), -ENOBUFS);
    assert_ok(lanebus_ack(worker, &held));
    assert_ok(send_payload(out, KIB, 0));
    assert_result(send_payload(out, 1, 0), -ENOBUFS);
}

static void an_acknowledgement_or_a_purge_wakes_a_blocked_producer(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_messages = 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "fills");
    struct lanebus_message held = expect_text(worker, "fills");
    struct task *sender = task_start_blocked(send_forever, out);
    assert_ok(lanebus_ack(worker, &held));
    assert_ok(task_finish(sender));

    sender = task_start_blocked(send_forever, out);
    assert_int_equal(work_operate(lanebus_purge, f->bus), 1);
    assert_ok(task_finish(sender));
    expect_words(worker, "late");
}

static void oldest_drops_a_waiting_job_and_one_worker_learns_of_it(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 3, .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    send_words(out, "held a b");
    struct lanebus_message held = expect_text(first, "held");
    send_words(out, "c");
    assert_int_equal(expect_text(second, "b").missed, 1);
    assert_int_equal(expect_text(first, "c").missed, 0);
    assert_int_equal(work_stat(f->bus).missed, 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.evicted, 1);
    assert_ok(lanebus_give_back(first, &held));
    expect_words(second, "held");
}

static void lowest_drops_the_lowest_job_that_waits(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 3, .when_full = LANEBUS_FULL_LOWEST));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "returned0");
    refuse_job(worker, "returned0", 1);
    send_words(out, "a2 b5 c9");
    assert_result(send_text(out, "d", QOS(.priority = 3)), LANEBUS_DISCARDED);
    expect_words(worker, "c9 b5 returned0");
}

static void the_incoming_job_goes_if_only_delivered_ones_could_make_room(void **state)
{
    struct fixture *f = *state;
    static const int64_t policies[] = { LANEBUS_FULL_OLDEST, LANEBUS_FULL_LOWEST,
                                        LANEBUS_FULL_NEWEST };
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = 3, .max_deliveries = 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "parked held returned");
    park_job(f->bus, "parked");
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.max_deliveries = 5)));
    expect_text(worker, "held");
    refuse_job(worker, "returned", 1);
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.when_full = policies[i])));
        assert_result(send_text(out, "urgent", QOS(.priority = 8)), LANEBUS_DISCARDED);
    }
    expect_counts(f->bus, .backlog = 1, .held = 1, .parked = 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.discarded, COUNT_OF(policies));
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.evicted, 0);
}

static void an_expired_job_is_passed_over_and_counted_once(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    assert_ok(send_text(out, "brief", QOS(.priority = 4, .ttl_ms = 1)));
    send_words(out, "a b");
    let_time_pass(2 * MILLISECOND);
    assert_int_equal(expect_text(first, "a").missed, 1);
    assert_int_equal(expect_text(second, "b").missed, 0);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 1);
}

static void a_job_that_expires_while_held_can_be_acknowledged_but_not_redelivered(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.ttl_ms = TTL_MS));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "finished refused");
    struct lanebus_message finished = expect_text(worker, "finished");
    struct lanebus_message refused = expect_text(worker, "refused");
    let_time_pass((TTL_MS + 1) * MILLISECOND);
    assert_ok(lanebus_ack(worker, &finished));
    assert_ok(lanebus_give_back(worker, &refused));
    expect_nothing(worker);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
    assert_int_equal(lanebus_consumer_missed(worker), 1);
}

static void the_next_job_tells_of_a_returned_one_that_expired_with_no_worker(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *worker = open_worker(f->bus);
    assert_ok(send_text(out, "brief", QOS(.priority = 4, .ttl_ms = TTL_MS)));
    expect_text(worker, "brief");
    let_time_pass((TTL_MS + 1) * MILLISECOND);
    lanebus_consumer_close(&worker);
    wait_until(stat_of(f->bus, CHANNEL).losses.expired == 1);
    send_words(out, "a b");
    worker = open_worker(f->bus);
    assert_int_equal(expect_text(worker, "a").missed, 1);
    assert_int_equal(expect_text(worker, "b").missed, 0);
}

static void the_next_job_tells_of_losses_that_another_worker_met(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *worker = open_worker(f->bus);
    assert_ok(send_text(out, "brief", QOS(.priority = 4, .ttl_ms = 1)));
    let_time_pass(2 * MILLISECOND);
    expect_nothing(worker);
    lanebus_consumer_close(&worker);
    send_words(out, "a");
    assert_int_equal(expect_text(open_worker(f->bus), "a").missed, 1);
}

static void the_next_job_tells_of_a_purged_backlog(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "a b");
    assert_int_equal(work_operate(lanebus_purge, f->bus), 2);
    send_words(out, "c");
    assert_int_equal(expect_text(worker, "c").missed, 2);
}

static void pass_jobs(struct lanebus_producer *out, struct lanebus_consumer *worker, size_t size,
                      uint64_t count)
{
    for (uint64_t key = 0; key < count; key++) {
        assert_ok(send_payload(out, size, key));
        expect_payload(worker, size, key);
    }
}

static void the_limits_stay_exact_with_thousands_of_jobs_held(void **state)
{
    enum { HELD = 3000, ROOM = 100, SIZE = 16 };
    struct fixture *f = *state;
    struct lanebus_producer *out =
        work_create(f->bus, SETTINGS(.max_messages = HELD + ROOM, .when_full = LANEBUS_FULL_REJECT,
                                     .max_bytes = (int64_t)(HELD + 2 * ROOM) * SIZE));
    struct lanebus_consumer *hoarder = open_worker(f->bus), *worker = open_automatic_worker(f->bus);
    for (size_t size = SIZE; size <= (size_t)8 * SIZE; size *= 2) {
        pass_jobs(out, hoarder, SIZE, HELD);
        pass_jobs(out, worker, size, HELD);
        assert_ok(lanebus_ack_all(worker));
        pass_jobs(out, hoarder, size, size == SIZE ? ROOM : (size_t)2 * ROOM * SIZE / size);
        assert_result(send_payload(out, size, 0), -ENOBUFS);
        assert_ok(lanebus_ack_all(hoarder));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(held_returned_and_parked_jobs_count_exactly_against_max_messages),
        BUS_TEST(held_jobs_count_exactly_against_max_bytes),
        BUS_TEST(an_acknowledgement_or_a_purge_wakes_a_blocked_producer),
        BUS_TEST(oldest_drops_a_waiting_job_and_one_worker_learns_of_it),
        BUS_TEST(lowest_drops_the_lowest_job_that_waits),
        BUS_TEST(the_incoming_job_goes_if_only_delivered_ones_could_make_room),
        BUS_TEST(an_expired_job_is_passed_over_and_counted_once),
        BUS_TEST(a_job_that_expires_while_held_can_be_acknowledged_but_not_redelivered),
        BUS_TEST(the_next_job_tells_of_a_returned_one_that_expired_with_no_worker),
        BUS_TEST(the_next_job_tells_of_losses_that_another_worker_met),
        BUS_TEST(the_next_job_tells_of_a_purged_backlog),
        BUS_TEST(the_limits_stay_exact_with_thousands_of_jobs_held),
    };
    return run_on_both_forms(tests);
}

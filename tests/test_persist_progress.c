/* Acknowledgements, delivery counts, parked messages and dead letters through a reboot. */
#include "tests/support/work.h"

static void acknowledgements_out_of_order_and_delivery_counts_survive(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT()), "held done refused untouched");
    struct lanebus_consumer *worker = open_worker(f->bus);
    expect_delivery(worker, "held", 1);
    finish_job(worker, "done", 1);
    refuse_job(worker, "refused", 1);
    refuse_job(worker, "refused", 2);
    save_progress(f->bus);
    fixture_reboot(f);
    fixture_reboot(f);

    expect_counts(f->bus, .backlog = 3);
    worker = open_worker(f->bus);
    finish_job(worker, "held", 2);
    finish_job(worker, "refused", 3);
    finish_job(worker, "untouched", 1);
    expect_nothing(worker);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void an_acknowledgement_reaches_the_disk_with_no_further_call(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT()), "done next");
    struct lanebus_consumer *worker = open_worker(f->bus);
    struct lanebus_message job = expect_text(worker, "done");
    save_progress(f->bus);
    uint64_t size = stat_of(f->bus, CHANNEL).journal_size;
    assert_ok(lanebus_ack(worker, &job));
    wait_until(stat_of(f->bus, CHANNEL).journal_size != size);
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "next");
}

static void after_a_crash_only_restored_messages_are_marked_as_maybe_redelivered(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT()), "old");
    fixture_reboot(f);
    send_words(open_producer(f->bus, CHANNEL), "new");
    struct lanebus_consumer *browser = open_browser(f->bus);
    assert_true(expect_text(browser, "old").maybe_redelivered);
    assert_false(expect_text(browser, "new").maybe_redelivered);

    /* A clean stop does not make up for the crash before it. */
    fixture_stop_daemon(f);
    fixture_reboot(f);
    struct lanebus_consumer *worker = open_worker(f->bus);
    assert_true(expect_text(worker, "old").maybe_redelivered);
    assert_false(expect_text(worker, "new").maybe_redelivered);
}

static void expect_exact_progress_after(void (*stop)(struct fixture *), struct fixture *f)
{
    send_words(work_create(f->bus, PERSISTENT()), "done refused");
    struct lanebus_consumer *worker = open_worker(f->bus);
    finish_job(worker, "done", 1);
    refuse_job(worker, "refused", 1);
    stop(f);
    fixture_reboot(f);
    worker = open_worker(f->bus);
    assert_false(expect_delivery(worker, "refused", 2).maybe_redelivered);
    expect_nothing(worker);

    /* The clean stop vouches for nothing that came after it. */
    fixture_reboot(f);
    assert_true(expect_text(open_worker(f->bus), "refused").maybe_redelivered);
}

static void a_daemon_ended_by_a_signal_saves_all_progress(void **state)
{
    expect_exact_progress_after(fixture_stop_daemon, *state);
}

static void a_daemon_ended_by_a_client_saves_all_progress(void **state)
{
    expect_exact_progress_after(fixture_end_bus, *state);
}

static void a_parked_message_stays_parked_until_it_is_retried(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT(.max_deliveries = 1)), "poison next");
    park_job(f->bus, "poison");
    save_progress(f->bus);
    fixture_reboot(f);
    expect_counts(f->bus, .backlog = 1, .parked = 1);
    expect_words(open_automatic_worker(f->bus), "next");
    assert_int_equal(work_operate(lanebus_retry, f->bus), 1);
    save_progress(f->bus);
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "poison");
}

static void a_message_held_on_its_last_delivery_is_parked_by_a_reboot(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT(.max_deliveries = 1)), "poison next");
    expect_delivery(open_worker(f->bus), "poison", 1);
    save_progress(f->bus);
    fixture_reboot(f);
    expect_words(open_automatic_worker(f->bus), "next");
    wait_until(work_stat(f->bus).parked == 1);
}

static void a_missing_dead_letter_channel_is_made_to_persist_too(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT(.max_deliveries = 1, .dead_letter = "dead")),
               "poison7 next");
    refuse_job(open_worker(f->bus), "poison7", 1);
    wait_until(stat_of(f->bus, CHANNEL).losses.dead_lettered == 1);
    save_progress(f->bus);
    fixture_reboot(f);

    assert_true(stat_of(f->bus, "dead").is_static);
    assert_int_equal(settings_of(f->bus, "dead").persist, LANEBUS_PERSIST_ALL);
    struct lanebus_consumer *dead = open_consumer(f->bus, "dead");
    assert_int_equal(expect_text(dead, "poison7").priority, 7);
    expect_nothing(dead);
    expect_counts(f->bus, .backlog = 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(acknowledgements_out_of_order_and_delivery_counts_survive),
        BUS_TEST(an_acknowledgement_reaches_the_disk_with_no_further_call),
        BUS_TEST(after_a_crash_only_restored_messages_are_marked_as_maybe_redelivered),
        BUS_TEST(a_daemon_ended_by_a_signal_saves_all_progress),
        BUS_TEST(a_daemon_ended_by_a_client_saves_all_progress),
        BUS_TEST(a_parked_message_stays_parked_until_it_is_retried),
        BUS_TEST(a_message_held_on_its_last_delivery_is_parked_by_a_reboot),
        BUS_TEST(a_missing_dead_letter_channel_is_made_to_persist_too),
    };
    return run_on_both_forms(tests);
}

/* What a daemon takes over from one that was killed, or ended by a signal that it handles. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>

static int ending;

/* Leaves `bus` and its clients open. */
static void end_daemon(struct fixture *f)
{
    child_signal(f->daemon, ending);
    assert_int_equal(child_wait(f->daemon), ending == SIGKILL ? KILLED_BY(SIGKILL) : 0);
}

static void restart(struct fixture *f)
{
    end_daemon(f);
    fixture_start_daemon(f);
}

static void old_and_new_clients_meet_on_the_same_channel(void **state)
{
    struct fixture *f = *state;
    struct ends old = { open_producer(f->bus, CHANNEL), open_consumer(f->bus, CHANNEL) };
    send_words(old.out, "before");
    end_daemon(f);
    send_words(old.out, "between");
    fixture_start_daemon(f);

    struct lanebus *bus = connect_bus();
    struct ends new = { open_producer(bus, CHANNEL), open_consumer(bus, CHANNEL) };
    assert_int_not_equal(lanebus_producer_id(new.out), lanebus_producer_id(old.out));
    send_words(new.out, "new");
    send_words(old.out, "old");
    expect_words(old.in, "before between new old");
    expect_words(new.in, "new old");
    assert_int_equal(stat_of(bus, CHANNEL).producers, 2);

    lanebus_close(&bus);
    lanebus_producer_close(&old.out);
    lanebus_consumer_close(&old.in);
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void channels_without_clients_keep_their_settings_messages_and_subscriptions(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, "empty", SETTINGS(.max_messages = 77)));
    assert_ok(lanebus_channel_set(f->bus, "empty", SETTINGS(.priority = 8)));
    assert_ok(lanebus_channel_create(f->bus, "jobs", QUEUE()));
    send_words(open_producer(f->bus, "jobs"), "a b");
    open_named(f->bus, "away");
    lanebus_close(&f->bus);
    restart(f);
    restart(f);

    assert_int_equal(settings_of(f->bus, "empty").max_messages, 77);
    assert_int_equal(settings_of(f->bus, "empty").priority, 8);
    expect_words(open_consumer(f->bus, "jobs"), "a b");
    send_words(open_producer(f->bus, CHANNEL), "c");
    expect_words(open_named(f->bus, "away"), "c");
}

static void hold_a_job(void *argument)
{
    (void)argument;
    struct lanebus *bus = connect_bus();
    open_producer(bus, CHANNEL);
    open_consumer(bus, "dynamic");
    expect_delivery(open_worker(bus), "dropped", 1);
    raise(SIGSTOP);
}

static void expect_clean_up(struct lanebus *bus, struct lanebus_consumer *survivor)
{
    finish_job(survivor, "dropped", 2);
    wait_until(stat_of(bus, CHANNEL).producers == 1 && stat_of(bus, CHANNEL).consumers == 1);
    wait_until(!channel_exists(bus, "dynamic"));
}

static void a_client_that_died_meanwhile_is_cleaned_up_and_a_live_one_keeps_its_job(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "dropped kept");
    struct child *victim = run_until_stopped(hold_a_job, NULL);
    struct lanebus_consumer *survivor = open_worker(f->bus);
    struct lanebus_message kept = expect_delivery(survivor, "kept", 1);
    end_daemon(f);
    child_kill(victim);
    fixture_start_daemon(f);
    expect_clean_up(f->bus, survivor);
    assert_ok(lanebus_ack(survivor, &kept));
    expect_counts(f->bus, .backlog = 0);
}

static void a_client_that_dies_before_it_has_reconnected_is_cleaned_up(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "dropped");
    struct child *victim = run_until_stopped(hold_a_job, NULL);
    restart(f);
    expect_counts(f->bus, .held = 1);
    child_kill(victim);
    expect_clean_up(f->bus, open_worker(f->bus));
}

static void ends_that_closed_meanwhile_are_cleaned_up_while_their_process_lives(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *worker = open_worker(f->bus),
                            *other = open_consumer(f->bus, "dynamic");
    struct lanebus_producer *stays = open_producer(f->bus, CHANNEL);
    send_words(stays, "dropped");
    expect_delivery(worker, "dropped", 1);
    end_daemon(f);
    lanebus_producer_close(&out);
    lanebus_consumer_close(&worker);
    lanebus_consumer_close(&other);
    fixture_start_daemon(f);

    struct lanebus *newcomer = connect_bus();
    expect_clean_up(newcomer, open_worker(newcomer));
    lanebus_close(&newcomer);
}

static void ack_timeout_resumes(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, SETTINGS(.ack_timeout_ms = 20)), "slow");
    struct lanebus_consumer *slow = open_worker(f->bus), *next = open_worker(f->bus);
    end_daemon(f);
    struct lanebus_message job = expect_delivery(slow, "slow", 1);
    fixture_start_daemon(f);
    expect_delivery(next, "slow", 2);
    assert_result(lanebus_ack(slow, &job), -ESTALE);
}

static void sender_threads_resume_and_wake_those_that_slept_throughout(void **state)
{
    enum { SLEEPERS = 20 };
    struct fixture *f = *state;
    struct task *sleepers[SLEEPERS];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.senders = 2, .max_senders = 2)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    for (int i = 0; i < SLEEPERS; i++)
        sleepers[i] = task_start_blocked(receive_forever, open_consumer(f->bus, CHANNEL));
    wait_until(stat_of(f->bus, CHANNEL).senders == 2);
    restart(f);
    wait_until(stat_of(f->bus, CHANNEL).senders == 2);
    send_words(out, "wake");
    for (int i = 0; i < SLEEPERS; i++)
        assert_ok(task_finish(sleepers[i]));
}

static void what_nobody_uses_any_more_is_removed(void **state)
{
    struct fixture *f = *state;
    open_consumer(f->bus, "dynamic");
    open_ends(f->bus, NULL);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    end_daemon(f);
    lanebus_close(&f->bus);
    assert_int_not_equal(fixture_shm_objects(f), 0);
    fixture_start_daemon(f);
    wait_until(fixture_shm_objects(f) == 0 && fixture_ledgers(f) == 0);
}

static void a_persistent_channel_is_adopted_with_its_transient_messages(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    send_words(out, "a0");
    assert_ok(send_text(out, "transient", QOS(.delivery_mode = LANEBUS_TRANSIENT)));
    restart(f);
    send_words(out, "b0");
    struct lanebus_consumer *browser = open_browser(f->bus);
    assert_false(expect_text(browser, "a0").maybe_redelivered);
    expect_words(browser, "transient b0");
    assert_int_equal(fixture_journals(f), 1);
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "a0 b0");
}

static int open_a_consumer(void *bus)
{
    return lanebus_consumer_open(bus, CHANNEL, NULL, &(struct lanebus_consumer *){ 0 });
}

static void a_call_waits_for_the_next_daemon_up_to_its_timeout(void **state)
{
    struct fixture *f = *state;
    struct lanebus *hasty;
    wait_until(lanebus_connect(BUS_OPTIONS(.timeout_ns = 50 * MILLISECOND), &hasty) == 0);
    end_daemon(f);
    int64_t start = lanebus_now();
    assert_error(open_a_consumer(hasty), -ETIMEDOUT, "daemon");
    assert_true(lanebus_now() - start >= 50 * MILLISECOND);
    lanebus_close(&hasty);

    struct task *open = task_start_blocked(open_a_consumer, f->bus);
    fixture_start_daemon(f);
    assert_ok(task_finish(open));
    assert_int_equal(stat_of(f->bus, CHANNEL).consumers, 1);
}

static void between_daemons_only_a_waiting_connect_succeeds(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT()), "kept");
    end_daemon(f);
    lanebus_close(&f->bus);
    assert_error(lanebus_connect(NULL, &f->bus), -ECONNREFUSED, f->directory);
    struct task *client = task_start_blocked(connect_when_a_daemon_runs, &f->bus);
    f->daemon = fixture_launch_daemon(f);
    assert_ok(task_finish(client));
    expect_words(open_worker(f->bus), "kept");
}

static void ending_the_bus_spares_only_channels_that_have_clients(void **state)
{
    struct fixture *f = *state;
    struct lanebus *old = connect_bus();
    struct lanebus_producer *out = work_create(old, NULL);
    assert_ok(lanebus_channel_create(f->bus, "unused", QUEUE()));
    send_words(open_producer(f->bus, "unused"), "a");
    restart(f);
    fixture_end_bus(f);
    send_words(out, "b");
    fixture_start_daemon(f);
    assert_false(channel_exists(f->bus, "unused"));
    expect_words(open_worker(f->bus), "b");
    lanebus_close(&old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(old_and_new_clients_meet_on_the_same_channel),
        BUS_TEST(channels_without_clients_keep_their_settings_messages_and_subscriptions),
        BUS_TEST(a_client_that_died_meanwhile_is_cleaned_up_and_a_live_one_keeps_its_job),
        BUS_TEST(a_client_that_dies_before_it_has_reconnected_is_cleaned_up),
        BUS_TEST(ends_that_closed_meanwhile_are_cleaned_up_while_their_process_lives),
        BUS_TEST(ack_timeout_resumes),
        BUS_TEST(sender_threads_resume_and_wake_those_that_slept_throughout),
        BUS_TEST(what_nobody_uses_any_more_is_removed),
        BUS_TEST(a_persistent_channel_is_adopted_with_its_transient_messages),
        BUS_TEST(a_call_waits_for_the_next_daemon_up_to_its_timeout),
        BUS_TEST(between_daemons_only_a_waiting_connect_succeeds),
        BUS_TEST(ending_the_bus_spares_only_channels_that_have_clients),
    };
    ending = SIGKILL;
    int status = fixture_run(__FILE__ ", after SIGKILL", tests, COUNT_OF(tests), false);
    ending = SIGTERM;
    return fixture_run(__FILE__ ", after SIGTERM", tests, COUNT_OF(tests), false) | status;
}

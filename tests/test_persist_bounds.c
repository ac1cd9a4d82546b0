/* What a journal and a transaction may take up, and a channel that cannot be restored. */
#include "tests/support/task.h"
#include "tests/support/tmpfs.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static void a_restore_fits_a_small_channel_however_much_has_just_passed(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT(.max_bytes = 256 * KIB));
    struct lanebus_consumer *worker = open_worker(f->bus);
    for (uint64_t key = 0; key < 100; key++) {
        assert_ok(send_payload(out, 16 * KIB, key));
        struct lanebus_message message = expect_payload(worker, 16 * KIB, key);
        assert_ok(lanebus_ack(worker, &message));
    }
    send_words(out, "last");
    fixture_reboot(f);
    assert_in_range(stat_of(f->bus, CHANNEL).bytes, sizeof "last" - 1, 64 * KIB);
}

static void a_message_that_many_subscriptions_hold_is_written_once(void **state)
{
    struct fixture *f = *state;
    const char *const names[] = { "a", "b", "c", "d" };
    struct lanebus_consumer *holders[COUNT_OF(names)];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        holders[i] = open_named(f->bus, names[i]);
    assert_ok(send_payload(open_producer(f->bus, CHANNEL), MIB, 1));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_payload(holders[i], MIB, 1);
    save_progress(f->bus);
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    assert_in_range(stat_of(f->bus, CHANNEL).journal_size, MIB, MIB + 64 * KIB);
}

static void restore_once_there_is_room(struct fixture *f)
{
    assert_ok(send_payload(work_create(f->bus, PERSISTENT()), MIB, 1));
    fixture_power_off(f);
    int filler = fill_tmpfs();
    fixture_start_daemon(f);
    struct lanebus_producer *out;
    assert_error(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()), -ESTALE, "cannot restore");
    assert_error(lanebus_producer_open(f->bus, CHANNEL, NULL, &out), -ESTALE, "cannot restore");
    close(filler);
    expect_payload(open_worker(f->bus), MIB, 1);
    assert_int_equal(fixture_journals(f), 1);
}

static void a_channel_that_cannot_be_restored_keeps_its_name_until_it_can(void **state)
{
    run_on_a_small_tmpfs(*state, restore_once_there_is_room);
}

static void a_commit_that_waits_for_the_disk_keeps_its_room(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *first =
        work_create(f->bus, PERSISTENT(.max_messages = 4, .when_full = LANEBUS_FULL_REJECT));
    struct lanebus_producer *second = open_producer(f->bus, CHANNEL);
    const struct lanebus_qos *transient = QOS(.delivery_mode = LANEBUS_TRANSIENT);
    stage_words(first, "a b c");
    stage_words(second, "x y");
    child_pause(f->daemon);
    struct task *commit = task_start_blocked(commit_transaction, first);
    assert_result(lanebus_transaction_commit(second), -ENOBUFS);
    assert_ok(lanebus_transaction_rollback(second));
    assert_ok(send_text(second, "fits", transient));
    assert_result(send_text(second, "over", transient), -ENOBUFS);
    child_signal(f->daemon, SIGCONT);
    assert_ok(task_finish(commit));
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 4);
}

static void no_policy_drops_a_commit_that_waits_for_the_disk(void **state)
{
    struct fixture *f = *state;
    const int policies[] = { LANEBUS_FULL_OLDEST, LANEBUS_FULL_LOWEST };
    struct lanebus_producer *first = work_create(f->bus, PERSISTENT(.max_messages = 2));
    struct lanebus_producer *second = open_producer(f->bus, CHANNEL);
    struct lanebus_consumer *worker = open_automatic_worker(f->bus);
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.when_full = policies[i])));
        stage_words(first, "a b");
        child_pause(f->daemon);
        struct task *commit = task_start_blocked(commit_transaction, first);
        assert_result(send_text(second, "over", QOS(.delivery_mode = LANEBUS_TRANSIENT)),
                      LANEBUS_DISCARDED);
        child_signal(f->daemon, SIGCONT);
        assert_ok(task_finish(commit));
        expect_words(worker, "a b");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_restore_fits_a_small_channel_however_much_has_just_passed),
        BUS_TEST(a_message_that_many_subscriptions_hold_is_written_once),
        BARE_TEST(a_channel_that_cannot_be_restored_keeps_its_name_until_it_can),
        BUS_TEST(a_commit_that_waits_for_the_disk_keeps_its_room),
        BUS_TEST(no_policy_drops_a_commit_that_waits_for_the_disk),
    };
    return run_on_default_loop(tests);
}

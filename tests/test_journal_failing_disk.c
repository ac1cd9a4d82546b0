/* Calls on the state folder that fail or come too late, by way of the shim. */
#include "tests/disk/backlog.h"
#include "tests/disk/tracing.h"
#include "tests/support/sandbox.h"
#include "tests/support/work.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { CONFIRMED = 3 };

static void expect_no_file_used_after_a_failed_sync(const struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->calls[i].kind != CALL_SYNC || !trace->calls[i].error)
            continue;
        for (size_t later = i + 1; later < trace->count; later++)
            check(trace->calls[later].inode != trace->calls[i].inode ||
                      trace_file_of(trace, later) != trace_file_of(trace, i),
                  "call %zu uses the file whose sync failed in call %zu", later, i);
    }
}

static void expect_backlog_after_power_cut(struct backlog *backlog, const struct trace *trace,
                                           size_t moment)
{
    tracing_end(backlog->fixture);
    suffer_outage(backlog->fixture, trace, (struct outage){ moment, LOSE_ALL });
    backlog_reboot(backlog);
    backlog_drain(backlog);
}

/* The journal fails at a call of the `first` kind, and a new one then fails at the `second`. */
static void fail_and_recover(struct fixture *f, enum call_kind first, enum call_kind second,
                             int error)
{
    struct trace *trace = tracing_begin(f);
    struct backlog backlog = backlog_create(f, CONFIRMED);
    trace->faults[second] = error;
    trace->faults[first] = error;
    backlog_send_until_failure(&backlog, error);
    assert_int_equal(backlog.doubtful, CONFIRMED);

    size_t failures = trace_count(trace, second, error);
    if (first != second)
        trace->faults[first] = 0;
    wait_until(trace_count(trace, second, error) > failures);
    backlog_expect_refusal(&backlog, error);
    struct backlog while_failing = backlog;
    size_t moment = trace->count;

    trace->faults[second] = 0;
    backlog_resume(&backlog);
    expect_backlog_after_power_cut(&backlog, trace, trace->count);
    expect_backlog_after_power_cut(&while_failing, trace, moment);
    expect_no_file_used_after_a_failed_sync(trace);
    trace_free(trace);
}

static void sends_fail_while_syncs_do_and_no_sync_is_retried(void **state)
{
    fail_and_recover(*state, CALL_SYNC, CALL_SYNC, EIO);
}

static void sends_fail_while_writes_do(void **state)
{
    fail_and_recover(*state, CALL_WRITE, CALL_WRITE, EDQUOT);
}

static void sends_fail_until_a_new_journal_can_be_created(void **state)
{
    fail_and_recover(*state, CALL_WRITE, CALL_CREATE, EROFS);
}

static void sends_fail_until_a_new_journal_can_be_renamed(void **state)
{
    fail_and_recover(*state, CALL_SYNC, CALL_RENAME, EIO);
}

static void sends_fail_until_the_name_of_a_new_journal_is_synced(void **state)
{
    fail_and_recover(*state, CALL_SYNC, CALL_FOLDER_SYNC, EIO);
}

static void a_flush_reports_the_failure_and_transient_sends_go_on(void **state)
{
    struct fixture *f = *state;
    struct trace *trace = tracing_begin(f);
    struct ends ends = open_ends(f->bus, QUEUE(.persist = LANEBUS_PERSIST_ALL));
    assert_ok(lanebus_producer_set_pipelined(ends.out, true));
    child_pause(f->daemon); /* so that the send comes before the failure */
    trace->faults[CALL_SYNC] = EIO;
    send_words(ends.out, "pipelined");
    child_signal(f->daemon, SIGCONT);

    assert_error(lanebus_flush(ends.out, PATIENCE), -EIO, CHANNEL);
    assert_ok(send_text(ends.out, "transient", QOS(.delivery_mode = LANEBUS_TRANSIENT)));
    expect_words(ends.in, "pipelined transient");
    trace->faults[CALL_SYNC] = 0;
    trace_free(trace);
}

static void reboot_after_power_cut(struct fixture *f, struct trace *trace, size_t moment)
{
    tracing_end(f);
    suffer_outage(f, trace, (struct outage){ moment, LOSE_ALL });
    trace_free(trace);
    fixture_start_daemon(f);
}

static void a_dead_letter_stays_parked_until_its_copy_is_on_disk(void **state)
{
    struct fixture *f = *state;
    struct trace *trace = tracing_begin(f);
    assert_ok(lanebus_channel_create(f->bus, "morgue", QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    send_words(work_create(f->bus, SETTINGS(.max_deliveries = 1, .dead_letter = "morgue")), "job");
    trace->faults[CALL_SYNC] = EIO;
    park_job(f->bus, "job");
    assert_int_equal(stat_of(f->bus, "morgue").journal_error, -EIO);
    for (int i = 0; i < 3; i++) /* each has the daemon look at the parked job again */
        save_progress(f->bus);
    expect_counts(f->bus, .parked = 1);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.dead_lettered, 0);
    assert_in_range(stat_of(f->bus, "morgue").messages, 0, 1);

    trace->faults[CALL_SYNC] = 0;
    wait_until(stat_of(f->bus, CHANNEL).losses.dead_lettered == 1);
    size_t moment = trace->count;
    expect_counts(f->bus, .parked = 0);
    reboot_after_power_cut(f, trace, moment);
    assert_in_range(stat_of(f->bus, "morgue").messages, 1, 2);
    expect_text(open_consumer(f->bus, "morgue"), "job");
}

/* It dies at the call that would have woken the journal's thread. */
static void die_with_a_prepared_commit(void *unused)
{
    (void)unused;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    stage_words(out, "a1 b9 c1");
    raise(SIGSTOP);
    assert_system(prctl(PR_SET_DUMPABLE, 0));
    filter_system_calls(&(int){ SYS_futex }, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    lanebus_transaction_commit(out);
}

static void a_dead_producers_commit_is_synced_before_anyone_sees_it(void **state)
{
    struct fixture *f = *state;
    struct trace *trace = tracing_begin(f);
    struct lanebus_message first;
    work_create(f->bus, PERSISTENT());
    struct lanebus_consumer *in = open_consumer_with(
        f->bus, CHANNEL, CONSUMER_OPTIONS(.spin = LANEBUS_SPIN_ALWAYS, .manual_ack = 1));
    struct child *producer = run_until_stopped(die_with_a_prepared_commit, NULL);
    child_pause(f->daemon);
    child_signal(producer, SIGCONT);
    assert_int_equal(child_wait(producer), KILLED_BY(SIGSYS));
    expect_nothing(in);

    child_signal(f->daemon, SIGCONT);
    assert_ok(lanebus_receive(in, &first, PATIENCE));
    reboot_after_power_cut(f, trace, trace->count);
    expect_words(open_worker(f->bus), "b9 a1 c1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(sends_fail_while_syncs_do_and_no_sync_is_retried),
        BARE_TEST(sends_fail_while_writes_do),
        BARE_TEST(sends_fail_until_a_new_journal_can_be_created),
        BARE_TEST(sends_fail_until_a_new_journal_can_be_renamed),
        BARE_TEST(sends_fail_until_the_name_of_a_new_journal_is_synced),
        BARE_TEST(a_flush_reports_the_failure_and_transient_sends_go_on),
        BARE_TEST(a_dead_letter_stays_parked_until_its_copy_is_on_disk),
        BARE_TEST(a_dead_producers_commit_is_synced_before_anyone_sees_it),
    };
    return run_on_default_loop(tests);
}

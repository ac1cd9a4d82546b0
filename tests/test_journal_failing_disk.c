/* Calls on the state folder that fail, by way of the shim. */
#include "tests/disk/backlog.h"
#include "tests/disk/tracing.h"

#include <errno.h>
#include <signal.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(sends_fail_while_syncs_do_and_no_sync_is_retried),
        BARE_TEST(sends_fail_while_writes_do),
        BARE_TEST(sends_fail_until_a_new_journal_can_be_created),
        BARE_TEST(sends_fail_until_a_new_journal_can_be_renamed),
        BARE_TEST(sends_fail_until_the_name_of_a_new_journal_is_synced),
        BARE_TEST(a_flush_reports_the_failure_and_transient_sends_go_on),
    };
    return run_on_default_loop(tests);
}

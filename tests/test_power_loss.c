/* The power fails after each call that a daemon makes on its state folder, and a real daemon
 * recovers from what that leaves. */
#include "tests/disk/audit.h"
#include "tests/disk/files.h"
#include "tests/support/random.h"

#include <errno.h>

enum { INTERRUPTED_RECOVERIES = 4 };

static struct diary diary;

static struct trace *record_workload(struct fixture *f, uint64_t seed)
{
    struct trace *trace = tracing_begin(f);
    workload_run(f, trace, seed, &diary);
    tracing_end(f);
    return trace;
}

static struct recovered recover_from(struct fixture *f, const struct trace *trace,
                                     struct outage outage, size_t moment_of_workload)
{
    suffer_outage(f, trace, outage);
    struct recovered recovered = recover_and_audit(f, &diary, moment_of_workload);
    check(!recovered.fault[0], "after call %zu of %zu, with loss %d: %s", outage.moment,
          trace->count, outage.loss, recovered.fault);
    return recovered;
}

static void the_trace_accounts_for_every_byte_of_the_journals(void **state)
{
    struct fixture *f = *state;
    struct trace *trace = record_workload(f, test_seed());
    struct path copy = path_in(f->scratch, "copy");
    outage_apply(trace, (struct outage){ trace->count, LOSE_ALL }, copy.text);

    glob_t journals = files_matching(f->state, "*.journal");
    assert_int_equal(journals.gl_pathc, CHANNELS);
    for (size_t i = 0; i < CHANNELS; i++) {
        struct bytes real = file_read(journals.gl_pathv[i]);
        assert_file_holds(path_in(copy.text, basename(journals.gl_pathv[i])).text, real);
        free(real.data);
    }
    globfree(&journals);
    trace_free(trace);
}

static void a_power_cut_after_any_call_loses_nothing_that_was_confirmed(void **state)
{
    struct outage outage = { .seed = test_seed() };
    struct trace *trace = record_workload(*state, outage.seed);
    size_t count = 0;
    for (; outage_next(trace, &outage); count++)
        recover_from(*state, trace, outage, outage.moment);
    print_message("%zu power cuts in %zu calls\n", count, trace->count);
    trace_free(trace);
}

static void interrupt_recovery(struct fixture *f, const struct trace *trace, struct outage first)
{
    struct recovered expected = recover_from(f, trace, first, first.moment);
    suffer_outage(f, trace, first);
    struct trace *recovery = tracing_begin(f);
    tracing_end(f);
    assert_true(trace_count(recovery, CALL_RENAME, 0) > 0);

    for (struct outage second = { recovery->start, .seed = first.seed };
         outage_next(recovery, &second);) {
        struct recovered found = recover_from(f, recovery, second, first.moment);
        assert_memory_equal(found.deliveries, expected.deliveries, sizeof(found.deliveries));
        assert_memory_equal(found.serials, expected.serials, sizeof(found.serials));
    }
    trace_free(recovery);
}

static void a_recovery_that_is_cut_short_comes_to_the_same_the_next_time(void **state)
{
    uint64_t seed = test_seed();
    struct trace *trace = record_workload(*state, seed);
    for (size_t i = 1; i <= INTERRUPTED_RECOVERIES; i++) {
        size_t moment = trace->count * i / INTERRUPTED_RECOVERIES;
        while (trace->calls[moment - 1].kind != CALL_WRITE)
            moment--;
        interrupt_recovery(*state, trace,
                           (struct outage){ moment, LOSE_TAILS, random_next(&seed) });
    }
    trace_free(trace);
}

/* As if the daemon had confirmed the first message, but the disk had not taken it. */
static void the_audit_notices_a_sync_that_did_nothing(void **state)
{
    struct fixture *f = *state;
    struct trace *trace = record_workload(f, test_seed());
    const struct entry *first = &diary.entries[0];
    for (size_t i = first->sent; i < first->confirmed; i++)
        if (trace->calls[i].kind == CALL_SYNC)
            trace->calls[i].error = EIO;
    suffer_outage(f, trace, (struct outage){ first->confirmed, LOSE_ALL });
    assert_string_equal(recover_and_audit(f, &diary, first->confirmed).fault,
                        "message 0 was confirmed, and is lost");
    trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(the_trace_accounts_for_every_byte_of_the_journals),
        BARE_TEST(the_audit_notices_a_sync_that_did_nothing),
        BARE_TEST(a_power_cut_after_any_call_loses_nothing_that_was_confirmed),
        BARE_TEST(a_recovery_that_is_cut_short_comes_to_the_same_the_next_time),
    };
    return run_on_default_loop(tests);
}

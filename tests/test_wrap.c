/* Every counter of a channel, of a client and of the daemon starts just below its limit. */
#include "libclient/consumer.h"
#include "tests/support/memory.h"
#include "tests/support/task.h"
#include "tests/support/traffic.h"
#include "tests/support/work.h"
#include "tests/wrap/age.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define BIT(n) (UINT64_C(1) << (n))

enum { ROUNDS = 5 };

/* Keys keep 48 bits of a ring's count of messages, and cursors 49. The count itself is taken never
 * to reach 2^62: at 10^9 messages a second that is 146 years away. */
static const struct age ages[] = {
    { .messages = BIT(32), .bytes = BIT(32), .others = BIT(32), .distance = 1 },
    { .messages = BIT(48), .bytes = BIT(63), .others = BIT(63), .distance = 2 },
    { .messages = BIT(49), .bytes = BIT(49), .others = BIT(49), .distance = 3 },
    { .messages = BIT(61), .bytes = 0, .others = 0, .distance = 1 },
    { .messages = BIT(61), .bytes = 0, .others = 0, .distance = 3 },
};

static void at_every_age(struct fixture *f, const struct lanebus_settings *settings,
                         void (*scenario)(struct fixture *f))
{
    for (size_t i = 0; i < COUNT_OF(ages); i++) {
        age_create(f, settings, ages[i]);
        scenario(f);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void set_policy(struct lanebus *bus, int64_t when_full)
{
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.when_full = when_full)));
}

static void run_traffic(struct fixture *f)
{
    struct traffic *traffic = traffic_create(f->bus, NULL, 4 * KIB, 1);
    age_counters();
    uint64_t missed = traffic_run(traffic, 2000);
    if (settings_of(f->bus, CHANNEL).when_full == LANEBUS_FULL_BLOCK)
        assert_int_equal(missed, 0);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
    assert_passed("tail.seq", "tail.bytes", "floor", "owner", "tickets", "epoch", "roster");
}

static void traffic_stays_whole_and_in_order(void **state)
{
    at_every_age(*state, SETTINGS(.max_messages = 16, .max_bytes = 16 * KIB), run_traffic);
    at_every_age(*state,
                 SETTINGS(.max_messages = 16, .max_bytes = 16 * KIB, .order = LANEBUS_ORDER_FIFO,
                          .when_full = LANEBUS_FULL_OLDEST),
                 run_traffic);
}

/* The second producer finds the first one's budget in its way. */
static void fill_exactly(struct lanebus_producer *first, struct lanebus_producer *second,
                         size_t size, uint64_t count)
{
    for (uint64_t key = 0; key < count; key++)
        assert_ok(send_payload(key ? second : first, size, key));
    assert_result(send_payload(first, 1, 0), -ENOBUFS);
    assert_result(send_payload(second, 1, 0), -ENOBUFS);
}

static void meet_both_limits(struct fixture *f)
{
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_producer *second = open_producer(f->bus, CHANNEL);
    age_counters();
    for (int round = 0; round < 2 * ROUNDS; round++) {
        size_t size = round % 2 ? 1 : 256, count = round % 2 ? 64 : 16;
        fill_exactly(ends.out, second, size, count);
        assert_int_equal(stat_of(f->bus, CHANNEL).bytes, count * size);
        for (uint64_t key = 0; key < count; key++)
            assert_int_equal(expect_payload(ends.in, size, key).missed, 0);
        expect_nothing(ends.in);
        lanebus_producer_close(&second);
        second = open_producer(f->bus, CHANNEL);
    }
    assert_passed("tail.seq", "tail.bytes", "epoch", "roster", "rejected");
}

static void limits_stay_exact(void **state)
{
    at_every_age(
        *state,
        SETTINGS(.max_messages = 64, .max_bytes = 4 * KIB, .when_full = LANEBUS_FULL_REJECT),
        meet_both_limits);
}

static void send_two_that_expire(struct lanebus_producer *out)
{
    for (int i = 0; i < 2; i++)
        assert_ok(send_text(out, "brief", QOS(.priority = 4, .ttl_ms = 1)));
    let_time_pass(2 * MILLISECOND);
}

static void lose_in_every_way(struct lanebus *bus, struct ends ends)
{
    uint64_t missed = lanebus_consumer_missed(ends.in);
    set_policy(bus, LANEBUS_FULL_OLDEST);
    send_words(ends.out, "evicted a b");
    assert_int_equal(expect_text(ends.in, "a").missed, 1);
    set_policy(bus, LANEBUS_FULL_NEWEST);
    send_words(ends.out, "c");
    assert_result(send_text(ends.out, "discarded", NULL), LANEBUS_DISCARDED);
    expect_words(ends.in, "b c");
    send_words(ends.out, "d");
    assert_int_equal(expect_text(ends.in, "d").missed, 1);

    send_two_that_expire(ends.out);
    expect_nothing(ends.in);
    send_two_that_expire(ends.out);
    send_words(ends.out, "e");
    assert_int_equal(expect_text(ends.in, "e").missed, 4);
    assert_int_equal(lanebus_consumer_missed(ends.in) - missed, 6);
}

static void count_losses(struct fixture *f)
{
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *viewer =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.depth = 1));
    age_counters();
    struct lanebus_losses before = stat_of(f->bus, CHANNEL).losses;
    uint64_t sent = stat_of(f->bus, CHANNEL).sent;
    for (int round = 0; round < ROUNDS; round++)
        lose_in_every_way(f->bus, ends);
    expect_words(viewer, "e");
    assert_passed("missed", "told", "skipped");
    lanebus_consumer_close(&viewer);
    lanebus_consumer_close(&ends.in);
    for (int round = 0; round < ROUNDS; round++)
        assert_result(send_text(ends.out, "unheard", NULL), LANEBUS_UNHEARD);

    struct lanebus_losses after = stat_of(f->bus, CHANNEL).losses;
    assert_int_equal(after.unheard - before.unheard, ROUNDS);
    assert_int_equal(after.evicted - before.evicted, ROUNDS);
    assert_int_equal(after.discarded - before.discarded, ROUNDS);
    assert_int_equal(after.expired - before.expired, 4 * ROUNDS);
    assert_int_equal(after.skipped - before.skipped, stat_of(f->bus, CHANNEL).sent - sent - 1);
    assert_passed("unheard", "evicted", "discarded", "slot.expired", "subscription.expired");
}

static void losses_are_counted_exactly(void **state)
{
    at_every_age(*state, SETTINGS(.max_messages = 2), count_losses);
}

static struct lanebus_consumer *open_pool_worker(struct lanebus *bus)
{
    return open_consumer_with(bus, CHANNEL,
                              CONSUMER_OPTIONS(.subscription = "pool", .manual_ack = 1));
}

static void expect_failure(struct lanebus_producer *out, enum lanebus_failure_cause cause,
                           int result)
{
    struct lanebus_failure failures[2];
    size_t count = COUNT_OF(failures);
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, failures, &count), result);
    assert_int_equal(count, 1);
    assert_int_equal(failures[0].cause, cause);
}

static void settle_in_every_way(struct lanebus *bus, struct lanebus_producer *out,
                                struct lanebus_consumer *first, struct lanebus_consumer *second)
{
    send_words(out, "late");
    struct lanebus_message late = hold_too_long(bus, first);
    struct lanebus_message held = expect_delivery(second, "late", 2);
    assert_result(lanebus_ack(first, &late), -ESTALE);
    for (int i = 0; i < 300; i++) /* a lease counts these in 8 bits */
        assert_ok(lanebus_extend(second, &held, PATIENCE));
    assert_ok(lanebus_ack(second, &held));
    assert_result(lanebus_ack(second, &held), -ESTALE);
    expect_failure(out, LANEBUS_FAILED_LATE, 0);

    send_words(out, "poison");
    refuse_job(first, "poison", 1);
    refuse_job(second, "poison", 2);
    expect_failure(out, LANEBUS_FAILED_SPENT, -ECOMM);
    expect_words(open_consumer(bus, "morgue"), "poison");

    send_words(out, "purged");
    assert_ok(lanebus_purge(bus, CHANNEL, NULL, NULL));
    assert_result(lanebus_wait_acknowledged(out, PATIENCE, NULL, NULL), -ECOMM);
    expect_nothing(first);
}

static void do_jobs(struct fixture *f)
{
    struct lanebus_consumer *first = open_pool_worker(f->bus), *second = open_pool_worker(f->bus);
    age_counters();
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    first->reader.worker.receive = UINT32_MAX - 1;
    struct lanebus_losses before = stat_of(f->bus, CHANNEL).losses;
    for (int round = 0; round < ROUNDS; round++)
        settle_in_every_way(f->bus, out, first, second);
    struct lanebus_channel_stat after = stat_of(f->bus, CHANNEL);
    assert_int_equal(after.messages, 0);
    assert_int_equal(after.losses.purged - before.purged, ROUNDS);
    assert_int_equal(after.losses.dead_lettered - before.dead_lettered, ROUNDS);
    assert_passed("tail.seq", "leases", "lease_moves", "returns", "failures", "purged",
                  "dead_lettered");
}

static void jobs_are_redelivered_settled_and_confirmed(void **state)
{
    at_every_age(*state,
                 SETTINGS(.confirm = 1, .on_failure = LANEBUS_FAILURE_KEEP, .max_deliveries = 2,
                          .dead_letter = "morgue"),
                 do_jobs);
}

static void a_job_that_was_retried_for_ever_still_gets_max_deliveries(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_deliveries = 4));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "job");
    refuse_job(worker, "job", 1);
    memory_of(out)->leases[0].deliveries -= 3;
    memory_of(out)->leases[0].deliveries_forgiven -= 3;
    for (uint32_t delivery = UINT32_MAX; delivery != 2; delivery++)
        refuse_job(worker, "job", delivery);
    wait_until(work_stat(f->bus).parked == 1);
    expect_nothing(worker);
}

/* Enough for sender threads to wake most of them. */
enum { SLEEPERS = 8, QUIET_RUN = 4200 };

static void wake_sleepers(struct lanebus_producer *out, struct lanebus_consumer *in[SLEEPERS])
{
    struct task *sleepers[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++)
        sleepers[i] = task_start_blocked(receive_forever, in[i]);
    send_words(out, "wake");
    for (int i = 0; i < SLEEPERS; i++)
        assert_ok(task_finish(sleepers[i]));
}

static void wake_in_every_way(struct fixture *f)
{
    struct lanebus_consumer *in[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++)
        in[i] = open_consumer_with(
            f->bus, CHANNEL, CONSUMER_OPTIONS(.spin = LANEBUS_SPIN_NEVER, .direct_wake = i == 0));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    age_counters();
    for (int round = 0; round < ROUNDS; round++)
        wake_sleepers(out, in);
    for (int i = 1; i < SLEEPERS; i++)
        lanebus_consumer_close(&in[i]);

    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < QUIET_RUN; i++) {
            send_words(out, "unawaited");
            expect_words(in[0], "unawaited");
        }
        send_words(out, "fills");
        struct task *sender = task_start_blocked(send_forever, out);
        expect_text(in[0], "fills");
        assert_ok(task_finish(sender));
        expect_words(in[0], "late");
        struct task *receiver = task_start_blocked(receive_forever, in[0]);
        send_words(out, "wake");
        assert_ok(task_finish(receiver));
    }

    int messages = lanebus_consumer_fd(in[0]), room = lanebus_producer_fd(out);
    for (int round = 0; round < ROUNDS; round++) {
        assert_true(!is_readable(messages) && is_readable(room));
        send_words(out, "polled");
        assert_true(is_readable(messages) && !is_readable(room));
        expect_words(in[0], "polled");
    }
    assert_passed("message.direct", "room.direct", "relayed", "blocks.event", "crowd",
                  "message.polled", "room.polled", "consumer_arms", "producer_arms");
    if (!(memory_of(out)->signals->message.fencing.word & FENCING_FORCED))
        assert_passed("fencing");
}

static void sleepers_and_pollers_are_woken(void **state)
{
    at_every_age(*state, SETTINGS(.max_messages = 1, .senders = 2), wake_in_every_way);
}

static void commit_and_reboot(struct fixture *f)
{
    static const char *const parts[ROUNDS] = { "a A9", "b B9", "c C9", "d D9", "e E9" };
    struct lanebus_consumer *worker = open_pool_worker(f->bus);
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    age_counters();
    send_words(out, "held done");
    expect_delivery(worker, "held", 1);
    finish_job(worker, "done", 1);
    for (int round = 0; round < ROUNDS; round++) {
        stage_words(out, parts[round]);
        child_pause(f->daemon); /* so that the commit sleeps for the disk */
        struct task *commit = task_start_blocked(commit_transaction, out);
        child_signal(f->daemon, SIGCONT);
        assert_ok(task_finish(commit));
    }
    assert_passed("tail.seq", "durable", "signals.durable", "transaction", "tickets");
    save_progress(f->bus);

    fixture_reboot(f);
    send_words(open_producer(f->bus, CHANNEL), "new");
    expect_words(open_pool_worker(f->bus), "held a A9 b B9 c C9 d D9 e E9 new");
}

static void transactions_and_progress_survive_a_reboot(void **state)
{
    at_every_age(*state, PERSISTENT(.order = LANEBUS_ORDER_FIFO), commit_and_reboot);
}

/* The next daemon gives out ids above those that it finds in the names of ledgers. */
static void restart_with_ids_after(struct fixture *f, uint64_t id)
{
    char path[2 * FIXTURE_PATH_SIZE];
    snprintf(path, sizeof(path), "%s/channels/%" PRIx64, f->directory, id);
    fixture_stop_daemon(f);
    assert_system(close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));
    fixture_start_daemon(f);
}

/* They start from the date in microseconds, so the limit of 2^63 is 290,000 years away. */
static void the_daemons_ids_and_a_clients_serials_stay_distinct(void **state)
{
    static const uint64_t limits[] = { BIT(52) + BIT(32), BIT(53), BIT(60), BIT(63) - BIT(10) };
    struct fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        restart_with_ids_after(f, limits[i] - 4);
        f->bus->serial = UINT64_MAX - 2;
        struct lanebus_producer *first = work_create(f->bus, PERSISTENT());
        struct lanebus_consumer *worker = open_worker(f->bus);
        struct lanebus_producer *second = open_producer(f->bus, CHANNEL);
        assert_in_range(limits[i], lanebus_producer_id(first) + 1, lanebus_producer_id(second));

        send_words(second, "job");
        assert_int_equal(expect_delivery(worker, "job", 1).sender, lanebus_producer_id(second));
        fixture_kill_daemon(f);
        fixture_start_daemon(f);
        expect_counts(f->bus, .held = 1);
        assert_true(lanebus_producer_id(open_producer(f->bus, CHANNEL)) >
                    lanebus_producer_id(second));
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(traffic_stays_whole_and_in_order),
        BUS_TEST(limits_stay_exact),
        BUS_TEST(losses_are_counted_exactly),
        BUS_TEST(jobs_are_redelivered_settled_and_confirmed),
        BUS_TEST(a_job_that_was_retried_for_ever_still_gets_max_deliveries),
        BUS_TEST(sleepers_and_pollers_are_woken),
        BUS_TEST(transactions_and_progress_survive_a_reboot),
        BUS_TEST(the_daemons_ids_and_a_clients_serials_stay_distinct),
    };
    return run_on_default_loop(tests);
}

/* All or none, while a producer that commits without rest is paused and killed. */
#include "tests/support/random.h"
#include "tests/support/work.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_TRANSACTIONS = 1 << 20, MOST_PARTS = 40, LARGEST = 100000 };
enum { INTERRUPTIONS = SANITIZED ? 30 : 100 };

struct part {
    uint32_t transaction, index, count;
};

/* Shared with the producers, of which one runs at a time. */
struct account {
    uint64_t seed;
    _Atomic uint32_t begun;
    _Atomic bool is_committing, has_returned[MOST_TRANSACTIONS];
    char body[LARGEST];
};

struct witness {
    struct lanebus_consumer *in;
    uint64_t *seen; /* for each transaction, a bit for each part */
    uint64_t due;   /* the parts not yet seen of transactions that have shown one */
};

static void stage_parts(struct account *account, struct lanebus_producer *out, uint32_t number)
{
    uint64_t random = account->seed + number;
    struct part part = { number, 0, 2 + random_below(&random, MOST_PARTS - 1) };
    assert_ok(lanebus_transaction_begin(out));
    for (; part.index < part.count; part.index++) {
        size_t size = random_below(&random, random_below(&random, 50) ? 1000 : LARGEST);
        const struct iovec pieces[] = { { &part, sizeof(part) }, { account->body, size } };
        assert_ok(lanebus_send_gather(out, pieces, 2,
                                      QOS(.priority = (int)random_below(&random, LANEBUS_LANES))));
    }
}

static void commit_without_rest(void *argument)
{
    struct account *account = argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    for (;;) {
        uint32_t number = account->begun++;
        assert_true(number < MOST_TRANSACTIONS);
        stage_parts(account, out, number);
        account->is_committing = true;
        int result = lanebus_transaction_commit(out);
        account->is_committing = false;
        if (result == -ENOBUFS) {
            assert_ok(lanebus_transaction_rollback(out));
            let_time_pass(MILLISECOND);
        } else {
            assert_ok(result);
            account->has_returned[number] = true;
        }
    }
}

/* Takes one message. A receive may find nothing only between transactions. */
static bool observe(struct witness *witness, const struct account *account)
{
    struct lanebus_message message;
    struct part part;
    int result = lanebus_receive(witness->in, &message, 0);
    if (result == -EAGAIN) {
        check(witness->due == 0, "%" PRIu64 " parts of transactions are missing", witness->due);
        return false;
    }
    assert_ok(result);
    assert_int_equal(message.missed, 0);
    memcpy(&part, message.data, sizeof(part));
    assert_true(part.transaction < account->begun && part.index < MOST_PARTS);
    assert_true(memcmp((const char *)message.data + sizeof(part), account->body,
                       message.size - sizeof(part)) == 0);
    uint64_t *seen = &witness->seen[part.transaction], bit = UINT64_C(1) << part.index;
    check(!(*seen & bit), "a part of transaction %u came twice", part.transaction);
    witness->due += (*seen ? 0 : part.count) - UINT64_C(1);
    *seen |= bit;
    return true;
}

static void drain(struct witness *witness, const struct account *account)
{
    while (observe(witness, account))
        continue;
}

static void replace_visitor(struct witness *visitor, struct lanebus *bus,
                            const struct account *account)
{
    lanebus_consumer_close(&visitor->in);
    memset(visitor->seen, 0, account->begun * sizeof(*visitor->seen));
    visitor->in = open_consumer(bus, CHANNEL);
}

/* One consumer stays throughout. The other opens anew while the producer runs, or is paused. */
static void interrupt_commits(struct fixture *f, const struct lanebus_settings *settings)
{
    struct account *account = shared_memory(sizeof(*account));
    uint64_t random = account->seed = test_seed();
    payload_fill(account->body, LARGEST, random);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, settings));
    struct witness resident = { open_named(f->bus, "resident"),
                                shared_memory(MOST_TRANSACTIONS * sizeof(uint64_t)) };
    struct witness visitor = { open_consumer(f->bus, CHANNEL),
                               shared_memory(MOST_TRANSACTIONS * sizeof(uint64_t)) };

    struct child *producer = child_fork(commit_without_rest, account);
    for (int interruptions = 0; interruptions < INTERRUPTIONS;) {
        uint32_t begun = account->begun;
        wait_until(account->begun > begun);
        bool opens_during_pause = random_below(&random, 2);
        if (!opens_during_pause)
            replace_visitor(&visitor, f->bus, account);
        for (int64_t end = lanebus_now() + (int64_t)random_below(&random, MILLISECOND);
             lanebus_now() < end;) {
            observe(&resident, account);
            observe(&visitor, account);
        }
        child_pause(producer);
        drain(&resident, account);
        drain(&visitor, account);
        if (opens_during_pause)
            replace_visitor(&visitor, f->bus, account);

        interruptions += account->is_committing;
        if (account->is_committing && random_below(&random, 2)) {
            child_kill(producer);
            account->is_committing = false;
            producer = child_fork(commit_without_rest, account);
        } else {
            child_signal(producer, SIGCONT);
        }
        /* Before the next visitor takes its place, this one sees how the commit ended. */
        begun = account->begun;
        wait_until(account->begun > begun);
        child_pause(producer);
        drain(&visitor, account);
        child_signal(producer, SIGCONT);
    }
    child_kill(producer);
    wait_until(stat_of(f->bus, CHANNEL).producers == 0);
    drain(&resident, account);
    drain(&visitor, account);
    for (uint32_t number = 0; number < account->begun; number++)
        check(resident.seen[number] || !account->has_returned[number], "transaction %u was lost",
              number);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void consumers_see_all_or_none_in_priority_order(void **state)
{
    interrupt_commits(*state, SETTINGS(.max_messages = 4096));
}

static void consumers_see_all_or_none_in_fifo_order(void **state)
{
    interrupt_commits(*state, SETTINGS(.max_messages = 4096, .order = LANEBUS_ORDER_FIFO));
}

static void consumers_see_all_or_none_in_any_order(void **state)
{
    interrupt_commits(*state, SETTINGS(.max_messages = 4096, .order = LANEBUS_ORDER_ANY));
}

static void consumers_see_all_or_none_on_a_persistent_channel(void **state)
{
    interrupt_commits(*state, PERSISTENT(.max_messages = 4096));
}

static void commit_after_a_stop(void *argument)
{
    (void)argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    stage_words(out, "a1 b9 c1");
    raise(SIGSTOP);
    lanebus_transaction_commit(out);
}

static void a_commit_whose_producer_dies_waiting_for_the_disk_goes_ahead(void **state)
{
    struct fixture *f = *state;
    work_create(f->bus, PERSISTENT());
    struct child *producer = run_until_stopped(commit_after_a_stop, NULL);
    struct lanebus_consumer *in = open_worker(f->bus);
    fixture_kill_daemon(f);
    child_signal(producer, SIGCONT);
    wait_until(is_asleep(producer->pid));
    child_kill(producer);
    expect_nothing(in);

    fixture_start_daemon(f);
    expect_text(in, "b9");
    expect_words(in, "a1 c1");
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "b9 a1 c1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(consumers_see_all_or_none_in_priority_order),
        BUS_TEST(consumers_see_all_or_none_in_fifo_order),
        BUS_TEST(consumers_see_all_or_none_in_any_order),
        BUS_TEST(consumers_see_all_or_none_on_a_persistent_channel),
        BUS_TEST(a_commit_whose_producer_dies_waiting_for_the_disk_goes_ahead),
    };
    return run_on_default_loop(tests);
}

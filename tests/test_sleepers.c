/* Many sleeping consumers are all woken, whatever befalls one of them or the daemon. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/task.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

enum { SLEEPERS = 12, SENDERS = 2 };

struct sleeper {
    atomic_bool opened;
    _Atomic uint64_t received;
};

struct dormitory {
    struct lanebus_producer *out;
    struct child *children[SLEEPERS]; /* NULL for one that is not expected to wake */
    struct sleeper *sleepers;
    uint64_t sent;
};

/* It waits for ever, so that no timeout of its own can make up for a lost wake-up. */
static void count_messages(void *argument)
{
    struct sleeper *sleeper = argument;
    struct lanebus_consumer *in =
        open_consumer_with(connect_bus(), CHANNEL, CONSUMER_OPTIONS(.spin = LANEBUS_SPIN_NEVER));
    sleeper->opened = true;
    for (;;) {
        assert_ok(receive_forever(in));
        sleeper->received++;
    }
}

static void wait_until_all_sleep(const struct dormitory *dormitory)
{
    for (int i = 0; i < SLEEPERS; i++)
        if (dormitory->children[i])
            wait_until(dormitory->sleepers[i].opened && is_asleep(dormitory->children[i]->pid));
}

static struct dormitory start_sleepers(struct lanebus *bus, int64_t kind)
{
    struct dormitory dormitory = { .sleepers = shared_memory(SLEEPERS * sizeof(struct sleeper)) };
    assert_ok(lanebus_channel_create(bus, CHANNEL,
                                     SETTINGS(.kind = kind, .senders = SENDERS, .max_senders = 4)));
    for (int i = 0; i < SLEEPERS; i++)
        dormitory.children[i] = child_fork(count_messages, &dormitory.sleepers[i]);
    dormitory.out = open_producer(bus, CHANNEL);
    wait_until_all_sleep(&dormitory);
    wait_until(stat_of(bus, CHANNEL).senders == SENDERS);
    return dormitory;
}

static void send_one(struct dormitory *dormitory)
{
    wait_until_all_sleep(dormitory);
    send_words(dormitory->out, "wake");
    dormitory->sent++;
}

static void wait_until_all_received(const struct dormitory *dormitory)
{
    for (int i = 0; i < SLEEPERS; i++)
        if (dormitory->children[i])
            wait_until(dormitory->sleepers[i].received == dormitory->sent);
}

static void wake_all(struct dormitory *dormitory, int times)
{
    for (int i = 0; i < times; i++) {
        send_one(dormitory);
        wait_until_all_received(dormitory);
    }
}

static void end_sleepers(struct dormitory *dormitory)
{
    for (int i = 0; i < SLEEPERS; i++)
        if (dormitory->children[i])
            child_kill(dormitory->children[i]);
}

/* Relayed sleepers also look by themselves once a second. A test that wakes them this often would
 * meet the fixture's watchdog if it lived on that. */
enum { MANY_TIMES = 150 };

static void every_sleeper_is_woken_by_every_send(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    wake_all(&dormitory, MANY_TIMES);
    end_sleepers(&dormitory);
}

static uint64_t total_received(const struct dormitory *dormitory)
{
    uint64_t total = 0;
    for (int i = 0; i < SLEEPERS; i++)
        total += dormitory->sleepers[i].received;
    return total;
}

static void each_job_wakes_one_of_many_sleeping_workers(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_QUEUE);
    for (int i = 0; i < 10 * MANY_TIMES; i++) {
        send_one(&dormitory);
        wait_until(total_received(&dormitory) == dormitory.sent);
    }
    end_sleepers(&dormitory);
}

static void sleepers_are_woken_while_the_blocks_change(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    uint64_t random = test_seed();
    for (int i = 0; i < MANY_TIMES; i++) {
        assert_ok(lanebus_channel_set(f->bus, CHANNEL,
                                      SETTINGS(.senders = 1 + (int64_t)random_below(&random, 4))));
        wake_all(&dormitory, 1);
    }
    for (int i = 0; i < SLEEPERS - 1; i++) { /* down to where the producer wakes them itself */
        child_kill(dormitory.children[i]);
        dormitory.children[i] = NULL;
        wake_all(&dormitory, 2);
    }
    end_sleepers(&dormitory);
}

static void a_stopped_sleeper_delays_nobody_and_catches_up(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    struct child *stopped = dormitory.children[0];
    child_pause(stopped);
    dormitory.children[0] = NULL;
    wake_all(&dormitory, MANY_TIMES);
    child_signal(stopped, SIGCONT);
    dormitory.children[0] = stopped;
    wait_until_all_received(&dormitory);
    end_sleepers(&dormitory);
}

static void sleepers_are_woken_while_the_daemon_is_stopped_and_after_it_continues(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    child_pause(f->daemon);
    wake_all(&dormitory, MANY_TIMES);
    child_signal(f->daemon, SIGCONT);
    wake_all(&dormitory, MANY_TIMES);
    end_sleepers(&dormitory);
}

static void a_daemon_that_stops_during_a_wake_up_swallows_none(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    for (int i = 0; i < 2; i++) {
        send_one(&dormitory);
        child_pause(f->daemon);
        wait_until_all_received(&dormitory);
        child_signal(f->daemon, SIGCONT);
    }
    end_sleepers(&dormitory);
}

static void assert_woken_after_the_daemons_end(struct fixture *f, int signal, int status)
{
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    child_signal(f->daemon, signal);
    assert_int_equal(child_wait(f->daemon), status);
    wake_all(&dormitory, MANY_TIMES);
    end_sleepers(&dormitory);
    lanebus_close(&f->bus);
    fixture_start_daemon(f); /* it removes the shared memory that the first left behind */
}

static void sleepers_are_woken_after_the_daemon_is_killed(void **state)
{
    assert_woken_after_the_daemons_end(*state, SIGKILL, KILLED_BY(SIGKILL));
}

static void sleepers_are_woken_after_the_daemon_has_ended(void **state)
{
    assert_woken_after_the_daemons_end(*state, SIGTERM, 0);
}

static void an_interrupt_or_a_deletion_wakes_relayed_sleepers(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *consumers[SLEEPERS];
    struct task *sleepers[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++)
        consumers[i] = open_consumer(f->bus, CHANNEL);
    wait_until(stat_of(f->bus, CHANNEL).senders > 0);
    for (int i = 0; i < SLEEPERS; i++)
        sleepers[i] = task_start_blocked(receive_forever, consumers[i]);
    lanebus_consumer_interrupt(consumers[0]);
    assert_result(task_finish(sleepers[0]), -EINTR);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    for (int i = 1; i < SLEEPERS; i++)
        assert_result(task_finish(sleepers[i]), -EIDRM);
}

static void a_send_leaves_the_waking_of_many_to_the_sender_threads(void **state)
{
    struct fixture *f = *state;
    struct dormitory dormitory = start_sleepers(f->bus, LANEBUS_TOPIC);
    size_t before = sleep_count(f->daemon->pid);
    wake_all(&dormitory, MANY_TIMES);
    size_t sleeps = sleep_count(f->daemon->pid) - before;
    end_sleepers(&dormitory);
    check(sleeps >= MANY_TIMES, "the daemon woke %zu times for %d sends", sleeps, MANY_TIMES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_sleeper_is_woken_by_every_send),
        BUS_TEST(each_job_wakes_one_of_many_sleeping_workers),
        BUS_TEST(sleepers_are_woken_while_the_blocks_change),
        BUS_TEST(a_stopped_sleeper_delays_nobody_and_catches_up),
        BUS_TEST(sleepers_are_woken_while_the_daemon_is_stopped_and_after_it_continues),
        BUS_TEST(a_daemon_that_stops_during_a_wake_up_swallows_none),
        BUS_TEST(sleepers_are_woken_after_the_daemon_is_killed),
        BUS_TEST(sleepers_are_woken_after_the_daemon_has_ended),
        BUS_TEST(an_interrupt_or_a_deletion_wakes_relayed_sleepers),
        BUS_TEST(a_send_leaves_the_waking_of_many_to_the_sender_threads),
    };
    return run_on_default_loop(tests);
}

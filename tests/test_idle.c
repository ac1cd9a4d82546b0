/* When a wait spins and when it sleeps, and what an idle bus costs. */
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <sys/resource.h>

enum { WAITS = 100, FEW = WAITS / 5 };

/* Whether a receive that finds nothing, and whose timeout a spin would outlast, sleeps. */
static bool sleeps_in_a_brief_wait(struct lanebus_consumer *in)
{
    struct rusage before, after;
    assert_system(getrusage(RUSAGE_THREAD, &before));
    assert_result(lanebus_receive(in, &(struct lanebus_message){ 0 }, MILLISECOND / 25), -EAGAIN);
    assert_system(getrusage(RUSAGE_THREAD, &after));
    return after.ru_nvcsw > before.ru_nvcsw;
}

static int sleeps_in_a_row_of_waits(struct lanebus *bus, int64_t spin)
{
    struct lanebus_consumer *in = open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.spin = spin));
    int sleeps = 0;
    for (int i = 0; i < WAITS; i++)
        sleeps += sleeps_in_a_brief_wait(in);
    return sleeps;
}

static int sleeps_in_first_waits(struct lanebus *bus, int64_t spin)
{
    int sleeps = 0;
    for (int i = 0; i < WAITS; i++) {
        struct lanebus_consumer *in =
            open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.spin = spin));
        sleeps += sleeps_in_a_brief_wait(in);
        lanebus_consumer_close(&in);
    }
    return sleeps;
}

static void a_consumer_spins_at_first_and_gives_it_up_when_it_does_not_pay(void **state)
{
    struct fixture *f = *state;
    assert_in_range(sleeps_in_first_waits(f->bus, LANEBUS_SPIN_ADAPTIVE), 0, FEW);
    assert_in_range(sleeps_in_a_row_of_waits(f->bus, LANEBUS_SPIN_ADAPTIVE), FEW, WAITS);
}

static void a_consumer_that_never_spins_sleeps_even_in_its_first_wait(void **state)
{
    struct fixture *f = *state;
    assert_in_range(sleeps_in_first_waits(f->bus, LANEBUS_SPIN_NEVER), FEW, WAITS);
}

static void a_consumer_that_always_spins_never_gives_it_up(void **state)
{
    struct fixture *f = *state;
    assert_in_range(sleeps_in_a_row_of_waits(f->bus, LANEBUS_SPIN_ALWAYS), 0, FEW);
}

static int64_t cpu_time_of(pid_t pid)
{
    clockid_t clock;
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
    return time_on(clock);
}

static int ignore(void *context, struct lanebus_consumer *consumer,
                  const struct lanebus_message *message)
{
    (void)context, (void)consumer, (void)message;
    return 0;
}

static void neither_the_clients_nor_the_daemon_of_an_idle_bus_use_the_cpu(void **state)
{
    enum { RELAYED = 8 };
    const int64_t span = 400 * MILLISECOND;
    struct fixture *f = *state;
    struct ends full = open_ends(
        f->bus, PERSISTENT(.kind = LANEBUS_QUEUE, .max_messages = 1, .ack_timeout_ms = 3600000));
    send_words(full.out, "held");
    expect_text(full.in, "held");
    struct lanebus_set *set = open_set(f->bus);
    assert_ok(lanebus_set_add(set, open_consumer(f->bus, "quiet")));
    assert_ok(lanebus_consumer_listen(open_consumer(f->bus, "quiet"), ignore, NULL));
    struct task *waiters[RELAYED + 2] = { task_start_blocked(send_forever, full.out),
                                          task_start_blocked(receive_from_set_forever, set) };
    for (int i = 0; i < RELAYED; i++)
        waiters[2 + i] = task_start_blocked(receive_forever, open_consumer(f->bus, "quiet"));

    int64_t before = cpu_time_of(0) + cpu_time_of(f->daemon->pid);
    let_time_pass(span);
    int64_t used = cpu_time_of(0) + cpu_time_of(f->daemon->pid) - before;

    assert_ok(lanebus_ack_all(full.in));
    send_words(open_producer(f->bus, "quiet"), "wake");
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        assert_ok(task_finish(waiters[i]));
    assert_in_range(used, 0, span / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_consumer_spins_at_first_and_gives_it_up_when_it_does_not_pay),
        BUS_TEST(a_consumer_that_never_spins_sleeps_even_in_its_first_wait),
        BUS_TEST(a_consumer_that_always_spins_never_gives_it_up),
        BUS_TEST(neither_the_clients_nor_the_daemon_of_an_idle_bus_use_the_cpu),
    };
    return run_on_default_loop(tests);
}

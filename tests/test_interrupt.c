/* Interrupting a blocked call, from a thread and from a signal handler. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

static struct ends to_interrupt;
static atomic_int signals_handled;

static void on_signal(int signal)
{
    (void)signal;
    if (to_interrupt.in)
        lanebus_consumer_interrupt(to_interrupt.in);
    if (to_interrupt.out)
        lanebus_producer_interrupt(to_interrupt.out);
    signals_handled++;
}

/* Returns once the handler has run on the task's thread. */
static void deliver_signal(struct task *task, int flags, struct ends target)
{
    to_interrupt = target;
    signals_handled = 0;
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = flags };
    assert_system(sigaction(SIGUSR1, &action, NULL));
    task_signal(task, SIGUSR1);
    wait_until(signals_handled == 1);
}

static struct ends open_full_channel(struct lanebus *bus)
{
    struct ends ends = open_ends(bus, SETTINGS(.max_messages = 1));
    send_words(ends.out, "first");
    return ends;
}

static void a_thread_interrupts_one_receive_and_no_other(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct task *bystander = task_start_blocked(receive_forever, open_consumer(f->bus, CHANNEL));
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    lanebus_consumer_interrupt(ends.in);
    assert_result(task_finish(sleeper), -EINTR);

    sleeper = task_start_blocked(receive_forever, ends.in);
    send_words(ends.out, "wake");
    assert_ok(task_finish(sleeper));
    assert_ok(task_finish(bystander));
}

static void a_thread_interrupts_a_consumer_that_always_spins(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.spin = LANEBUS_SPIN_ALWAYS));
    struct task *spinner = task_start(receive_forever, in);
    deliver_signal(spinner, 0, (struct ends){ 0 }); /* shows that the thread has begun */
    lanebus_consumer_interrupt(in);
    assert_result(task_finish(spinner), -EINTR);
}

static void a_thread_interrupts_a_send_which_then_stores_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_full_channel(f->bus);
    struct task *sender = task_start_blocked(send_forever, ends.out);
    lanebus_producer_interrupt(ends.out);
    assert_result(task_finish(sender), -EINTR);
    expect_words(ends.in, "first");
    send_words(ends.out, "second");
    assert_int_equal(expect_text(ends.in, "second").missed, 0);
}

static void a_thread_interrupts_a_wait_for_consumers(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    struct task *waiter = task_start_blocked(wait_for_two_consumers, out);
    lanebus_producer_interrupt(out);
    assert_result(task_finish(waiter), -EINTR);
}

static void an_early_interrupt_fails_only_the_next_call_that_would_wait(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    struct lanebus_message m;
    lanebus_producer_interrupt(ends.out);
    lanebus_consumer_interrupt(ends.in);

    send_words(ends.out, "first");
    assert_result(send_forever(ends.out), -EINTR);
    assert_ok(lanebus_producer_set_timeout(ends.out, MILLISECOND));
    assert_result(send_text(ends.out, "second", NULL), -EAGAIN);

    expect_text(ends.in, "first");
    assert_result(lanebus_receive(ends.in, &m, 0), -EAGAIN);
    assert_result(receive_forever(ends.in), -EINTR);
    assert_result(lanebus_receive(ends.in, &m, MILLISECOND), -EAGAIN);
}

static void a_signal_handler_interrupts_its_own_thread(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_full_channel(f->bus);
    struct task *sender = task_start_blocked(send_forever, ends.out);
    deliver_signal(sender, SA_RESTART, (struct ends){ .out = ends.out });
    assert_result(task_finish(sender), -EINTR);

    expect_words(ends.in, "first");
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    deliver_signal(sleeper, SA_RESTART, (struct ends){ .in = ends.in });
    assert_result(task_finish(sleeper), -EINTR);
}

static void a_signal_alone_interrupts_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_full_channel(f->bus);
    struct task *sender = task_start_blocked(send_forever, ends.out);
    deliver_signal(sender, 0, (struct ends){ 0 });
    expect_text(ends.in, "first");
    assert_ok(task_finish(sender));

    expect_words(ends.in, "late");
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    deliver_signal(sleeper, 0, (struct ends){ 0 });
    send_words(ends.out, "wake");
    assert_ok(task_finish(sleeper));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_thread_interrupts_one_receive_and_no_other),
        BUS_TEST(a_thread_interrupts_a_consumer_that_always_spins),
        BUS_TEST(a_thread_interrupts_a_send_which_then_stores_nothing),
        BUS_TEST(a_thread_interrupts_a_wait_for_consumers),
        BUS_TEST(an_early_interrupt_fails_only_the_next_call_that_would_wait),
        BUS_TEST(a_signal_handler_interrupts_its_own_thread),
        BUS_TEST(a_signal_alone_interrupts_nothing),
    };
    return run_on_default_loop(tests);
}

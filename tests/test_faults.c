/* Peers that pause or die at a chosen moment. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/task.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { HELD_SIZE = 3000, FLOOD = 5000, MAX_MESSAGES = 8 };

static void hold_a_message_through_a_pause(void *unused)
{
    (void)unused;
    struct ends ends = open_ends(connect_bus(), NULL);
    assert_ok(send_payload(ends.out, HELD_SIZE, FLOOD));
    lanebus_producer_close(&ends.out); /* the flood then continues this very ring */
    struct lanebus_message held = expect_payload(ends.in, HELD_SIZE, FLOOD);
    raise(SIGSTOP);
    assert_true(payload_matches(held.data, HELD_SIZE, FLOOD));
    for (uint64_t key = FLOOD - MAX_MESSAGES, missed = key; key < FLOOD; key++, missed = 0)
        assert_int_equal(expect_payload(ends.in, HELD_SIZE, key).missed, missed);
    expect_nothing(ends.in);
}

static void a_paused_reader_keeps_its_message_and_learns_what_it_missed(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL,
                                     SETTINGS(.max_messages = MAX_MESSAGES, .max_bytes = 64 * KIB,
                                              .when_full = LANEBUS_FULL_OLDEST)));
    struct child *reader = run_until_stopped(hold_a_message_through_a_pause, NULL);
    struct ends fast = open_ends(f->bus, NULL);
    for (uint64_t key = 0; key < FLOOD; key++) {
        assert_ok(send_payload(fast.out, HELD_SIZE, key));
        assert_int_equal(expect_payload(fast.in, HELD_SIZE, key).missed, 0);
    }
    child_signal(reader, SIGCONT);
    assert_int_equal(child_wait(reader), 0);
}

static void pause_before_the_commit(void *unused)
{
    (void)unused;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    void *data;
    assert_ok(lanebus_reserve(out, HELD_SIZE, NULL, &data));
    payload_fill(data, HELD_SIZE, FLOOD);
    raise(SIGSTOP);
    assert_ok(lanebus_commit(out, HELD_SIZE));
}

static void a_paused_writer_delays_nobody_and_its_message_arrives_whole(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(
        f->bus, SETTINGS(.order = LANEBUS_ORDER_FIFO, .max_messages = 1, .max_bytes = 64 * KIB));
    assert_ok(lanebus_producer_set_timeout(ends.out, 0));
    struct child *writer = run_until_stopped(pause_before_the_commit, NULL);
    for (uint64_t key = 0; key < FLOOD; key++) {
        assert_ok(send_payload(ends.out, HELD_SIZE, key));
        expect_payload(ends.in, HELD_SIZE, key);
    }
    child_signal(writer, SIGCONT);
    assert_int_equal(expect_payload(ends.in, HELD_SIZE, FLOOD).missed, 0);
    assert_int_equal(child_wait(writer), 0);
}

/* Leaves behind a process of its own, which holds its socket open until the pipe closes. */
static void pause_as_a_consumer_with_an_heir(void *argument)
{
    const int *pipe_ends = argument;
    open_consumer(connect_bus(), CHANNEL);
    pid_t heir = fork();
    assert_system(heir);
    if (heir == 0) {
        close(pipe_ends[1]);
        _exit(!becomes_readable(pipe_ends[0], 2 * PATIENCE));
    }
    raise(SIGSTOP);
}

static void a_dead_consumer_stops_blocking_even_if_its_socket_lives_on(void **state)
{
    struct fixture *f = *state;
    int pipe_ends[2];
    assert_system(pipe2(pipe_ends, O_CLOEXEC));
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 1));
    struct child *consumer = run_until_stopped(pause_as_a_consumer_with_an_heir, pipe_ends);
    send_words(ends.out, "fills");
    expect_words(ends.in, "fills");
    struct task *sender = task_start_blocked(send_forever, ends.out);
    child_kill(consumer);
    assert_ok(task_finish(sender));
    expect_words(ends.in, "late");
    close(pipe_ends[0]);
    close(pipe_ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_paused_reader_keeps_its_message_and_learns_what_it_missed),
        BUS_TEST(a_paused_writer_delays_nobody_and_its_message_arrives_whole),
        BUS_TEST(a_dead_consumer_stops_blocking_even_if_its_socket_lives_on),
    };
    return run_on_both_loops(tests);
}

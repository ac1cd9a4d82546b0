/* Who hears a send: nobody, the consumers open at the time, or those waited for. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <stdatomic.h>

static void a_send_without_a_consumer_is_unheard_and_counted(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    void *data;
    size_t stored;
    assert_result(lanebus_send(out, "x", 1), LANEBUS_UNHEARD);
    assert_result(lanebus_send_batch(out, &(struct iovec){ "x", 1 }, 1, NULL, &stored),
                  LANEBUS_UNHEARD);
    assert_int_equal(stored, 0);
    assert_ok(lanebus_reserve(out, 100, NULL, &data));
    assert_result(lanebus_commit(out, 0), LANEBUS_UNHEARD);

    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    send_words(out, "heard");
    assert_int_equal(expect_text(in, "heard").missed, 0);
    lanebus_consumer_close(&in);
    assert_result(lanebus_send(out, "x", 1), LANEBUS_UNHEARD);

    struct lanebus_channel_stat stat = stat_of(f->bus, CHANNEL);
    assert_int_equal(stat.losses.unheard, 4);
    assert_int_equal(stat.sent, 1);
}

static void a_consumer_that_opens_between_reserve_and_commit_gets_the_message(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    void *data;
    assert_ok(lanebus_reserve(out, 1, NULL, &data));
    *(char *)data = 'x';
    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    assert_ok(lanebus_commit(out, 1));
    expect_words(in, "x");
}

static void each_consumer_gets_every_send_since_its_own_open(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *elsewhere = open_consumer(f->bus, "elsewhere");
    send_words(ends.out, "a b");
    struct lanebus_consumer *late = open_consumer(f->bus, CHANNEL);
    send_words(ends.out, "c d");
    expect_words(late, "c d");
    expect_words(ends.in, "a b c d");
    expect_nothing(elsewhere);
}

static void a_producer_waits_until_enough_consumers_are_attached(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    assert_ok(lanebus_producer_wait_consumers(out, 0, 0));
    struct task *waiter = task_start_blocked(wait_for_two_consumers, out);
    open_consumer(f->bus, CHANNEL);
    open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
    assert_ok(task_finish(waiter));
    assert_ok(lanebus_producer_wait_consumers(out, 1, 0));
}

static void a_wait_for_too_many_consumers_times_out(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *gone = open_consumer(f->bus, CHANNEL);
    lanebus_consumer_close(&gone);
    int64_t deadline = lanebus_now() + 10 * MILLISECOND;
    assert_error(lanebus_producer_wait_consumers(ends.out, 2, 10 * MILLISECOND), -ETIMEDOUT,
                 CHANNEL, "2");
    assert_true(lanebus_now() >= deadline);
}

struct flood {
    _Atomic uint64_t begun;
    atomic_bool stop;
};

static void send_numbers(void *argument)
{
    struct flood *flood = argument;
    struct lanebus_producer *out = open_producer(connect_bus(), CHANNEL);
    while (!flood->stop) {
        uint64_t number = flood->begun++;
        assert_in_range(lanebus_send(out, &number, sizeof(number)), 0, LANEBUS_UNHEARD);
    }
}

static uint64_t receive_number(struct lanebus_consumer *in)
{
    struct lanebus_message message;
    assert_ok(lanebus_receive(in, &message, PATIENCE));
    assert_int_equal(message.missed, 0);
    return *(const uint64_t *)message.data;
}

static void a_consumer_that_opens_amid_a_flood_gets_every_later_send(void **state)
{
    struct fixture *f = *state;
    struct flood *flood = shared_memory(sizeof(*flood));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_messages = 1000)));
    struct child *producer = child_fork(send_numbers, flood);
    for (int round = 0; round < 100; round++) {
        struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
        uint64_t first_later = flood->begun, number = receive_number(in);
        assert_in_range(number, 0, first_later);
        for (; number < first_later + 10; number++)
            assert_int_equal(receive_number(in), number + 1);
        lanebus_consumer_close(&in);
    }
    flood->stop = true;
    assert_int_equal(child_wait(producer), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_send_without_a_consumer_is_unheard_and_counted),
        BUS_TEST(a_consumer_that_opens_between_reserve_and_commit_gets_the_message),
        BUS_TEST(each_consumer_gets_every_send_since_its_own_open),
        BUS_TEST(a_producer_waits_until_enough_consumers_are_attached),
        BUS_TEST(a_wait_for_too_many_consumers_times_out),
        BUS_TEST(a_consumer_that_opens_amid_a_flood_gets_every_later_send),
    };
    return run_on_both_loops(tests);
}

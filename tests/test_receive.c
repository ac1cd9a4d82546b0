/* Receiving: timeouts, waking, batches and how long a payload stays valid. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"
#include "tests/support/task.h"

#include <errno.h>

static const int64_t spins[] = { LANEBUS_SPIN_ADAPTIVE, LANEBUS_SPIN_NEVER, LANEBUS_SPIN_ALWAYS };

static void a_timeout_or_deadline_never_ends_early(void **state)
{
    struct fixture *f = *state;
    struct lanebus_message m;
    for (size_t i = 0; i < COUNT_OF(spins); i++) {
        struct lanebus_consumer *in =
            open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.spin = spins[i]));
        int64_t deadline = lanebus_now() + 5 * MILLISECOND;
        assert_result(lanebus_receive(in, &m, 5 * MILLISECOND), -EAGAIN);
        assert_true(lanebus_now() >= deadline);

        deadline = lanebus_now() + 5 * MILLISECOND;
        assert_result(lanebus_receive_until(in, &m, deadline), -EAGAIN);
        assert_true(lanebus_now() >= deadline);

        deadline = lanebus_now() + 5 * MILLISECOND;
        assert_result(lanebus_receive_batch(in, &m, 1, 5 * MILLISECOND), -EAGAIN);
        assert_true(lanebus_now() >= deadline);
    }
}

static void a_past_deadline_still_takes_what_waits(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_message m;
    assert_ok(send_payload(ends.out, 7, 1));
    assert_ok(lanebus_receive_until(ends.in, &m, lanebus_now() - SECOND));
    assert_true(m.size == 7 && payload_matches(m.data, 7, 1));
    assert_result(lanebus_receive_until(ends.in, &m, 0), -EAGAIN);
}

static void finding_nothing_leaves_the_error_text_alone(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    assert_result(lanebus_producer_set_priority(ends.out, 77), -EINVAL);
    expect_nothing(ends.in);
    assert_contains(lanebus_last_error(), "77");
}

static int receive_almost_forever(void *consumer)
{
    return lanebus_receive(consumer, &(struct lanebus_message){ 0 }, LANEBUS_FOREVER - 1);
}

static void a_timeout_too_long_to_add_to_the_clock_still_waits(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct task *sleeper = task_start_blocked(receive_almost_forever, ends.in);
    send_words(ends.out, "wake");
    assert_ok(task_finish(sleeper));
}

static void one_send_wakes_every_sleeping_consumer(void **state)
{
    struct fixture *f = *state;
    struct task *sleepers[20];
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        sleepers[i] = task_start_blocked(receive_forever, open_consumer(f->bus, CHANNEL));
    send_words(open_producer(f->bus, CHANNEL), "wake");
    for (size_t i = 0; i < COUNT_OF(sleepers); i++)
        assert_ok(task_finish(sleepers[i]));
}

static void every_form_of_send_wakes_a_sleeper(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct iovec part = { "x", 1 };
    size_t stored;
    void *data;
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    assert_ok(lanebus_send_gather(ends.out, &part, 1, NULL));
    assert_ok(task_finish(sleeper));

    sleeper = task_start_blocked(receive_forever, ends.in);
    assert_ok(lanebus_send_batch(ends.out, &part, 1, NULL, &stored));
    assert_ok(task_finish(sleeper));

    assert_ok(lanebus_reserve(ends.out, 0, NULL, &data));
    sleeper = task_start_blocked(receive_forever, ends.in);
    assert_ok(lanebus_commit(ends.out, 0));
    assert_ok(task_finish(sleeper));
}

static void a_sleeper_is_woken_after_a_long_run_without_one(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 100000; i++) {
            assert_ok(lanebus_send(ends.out, "x", 1));
            expect_text(ends.in, "x");
        }
        struct task *sleeper = task_start_blocked(receive_forever, ends.in);
        send_words(ends.out, "wake");
        assert_ok(task_finish(sleeper));
    }
}

enum { ROUND_TRIPS = 3000 };

static void echo(void *spin)
{
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out = open_producer(bus, "pong");
    struct lanebus_consumer *in =
        open_consumer_with(bus, "ping", CONSUMER_OPTIONS(.spin = *(int64_t *)spin));
    for (uint64_t i = 0; i < ROUND_TRIPS; i++)
        assert_ok(lanebus_send(out, expect_payload(in, 8, i).data, 8));
    lanebus_close(&bus);
}

static void no_wake_up_is_lost_between_two_processes(void **state)
{
    struct fixture *f = *state;
    for (int64_t spin = LANEBUS_SPIN_ADAPTIVE; spin <= LANEBUS_SPIN_NEVER; spin++) {
        struct lanebus_producer *out = open_producer(f->bus, "ping");
        struct lanebus_consumer *in =
            open_consumer_with(f->bus, "pong", CONSUMER_OPTIONS(.spin = spin));
        struct child *peer = child_fork(echo, &spin);
        assert_ok(lanebus_producer_wait_consumers(out, 1, PATIENCE));
        for (uint64_t i = 0; i < ROUND_TRIPS; i++) {
            assert_ok(send_payload(out, 8, i));
            expect_payload(in, 8, i);
        }
        assert_int_equal(child_wait(peer), 0);
        wait_until(stat_of(f->bus, "ping").consumers == 0);
        lanebus_consumer_close(&in);
    }
}

static void a_batch_takes_up_to_its_capacity_in_order(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_message batch[4] = { [3].size = 99 };
    send_words(ends.out, "a1 b9 c5 d5 e0");
    assert_result(lanebus_receive_batch(ends.in, batch, 3, 0), 3);
    assert_memory_equal(batch[0].data, "b9", 2);
    assert_memory_equal(batch[1].data, "c5", 2);
    assert_memory_equal(batch[2].data, "d5", 2);
    assert_int_equal(batch[3].size, 99);
    assert_result(lanebus_receive_batch(ends.in, batch, 4, LANEBUS_FOREVER), 2);
    assert_memory_equal(batch[0].data, "a1", 2);
    assert_memory_equal(batch[1].data, "e0", 2);
}

static void a_whole_batch_stays_valid_while_the_channel_overflows(void **state)
{
    struct fixture *f = *state;
    struct ends ends =
        open_ends(f->bus, SETTINGS(.max_bytes = MIB, .when_full = LANEBUS_FULL_OLDEST));
    struct lanebus_message batch[40];
    for (uint64_t key = 0; key < COUNT_OF(batch); key++)
        assert_ok(send_payload(ends.out, 20000, key));
    int count = lanebus_receive_batch(ends.in, batch, COUNT_OF(batch), 0);
    assert_in_range(count, 2, COUNT_OF(batch));
    for (int i = 0; i < 1000; i++)
        assert_ok(send_payload(ends.out, 20000, 99));
    for (int i = 0; i < count; i++)
        assert_true(payload_matches(batch[i].data, 20000, (uint64_t)i));
}

static void held_messages_do_not_take_room_from_an_empty_channel(void **state)
{
    struct fixture *f = *state;
    enum { HOLDERS = 12 };
    const size_t quarter = MIB / 4;
    struct lanebus_message held[HOLDERS];
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_bytes = MIB)));
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    for (uint64_t key = 0; key < HOLDERS; key++) {
        struct lanebus_consumer *in =
            open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
        assert_ok(send_payload(out, quarter, key));
        held[key] = expect_payload(in, quarter, key);
    }
    open_consumer(f->bus, CHANNEL);
    for (int i = 0; i < 4; i++)
        assert_ok(send_payload(out, quarter, 99));
    for (uint64_t key = 0; key < HOLDERS; key++)
        assert_true(payload_matches(held[key].data, quarter, key));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_timeout_or_deadline_never_ends_early),
        BUS_TEST(a_past_deadline_still_takes_what_waits),
        BUS_TEST(finding_nothing_leaves_the_error_text_alone),
        BUS_TEST(a_timeout_too_long_to_add_to_the_clock_still_waits),
        BUS_TEST(one_send_wakes_every_sleeping_consumer),
        BUS_TEST(every_form_of_send_wakes_a_sleeper),
        BUS_TEST(a_sleeper_is_woken_after_a_long_run_without_one),
        BUS_TEST(no_wake_up_is_lost_between_two_processes),
        BUS_TEST(a_batch_takes_up_to_its_capacity_in_order),
        BUS_TEST(a_whole_batch_stays_valid_while_the_channel_overflows),
        BUS_TEST(held_messages_do_not_take_room_from_an_empty_channel),
    };
    return run_on_default_loop(tests);
}

/* Handles: closing them, and using them across forks, threads and versions of the header. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static void every_close_clears_its_handle_and_accepts_null(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    for (int i = 0; i < 2; i++) {
        lanebus_producer_close(&ends.out);
        lanebus_consumer_close(&ends.in);
        lanebus_close(&f->bus);
        assert_true(!ends.out && !ends.in && !f->bus);
    }
    lanebus_producer_close(NULL);
    lanebus_consumer_close(NULL);
    lanebus_close(NULL);
}

static void closing_a_bus_closes_its_ends_and_frees_the_daemons_descriptors(void **state)
{
    struct fixture *f = *state;
    /* By this answer the daemon has closed the descriptor that it sent with the last. */
    assert_false(channel_exists(f->bus, CHANNEL));
    size_t before = descriptor_count(f->daemon->pid);
    struct lanebus *other = connect_bus();
    open_consumer(other, CHANNEL);
    open_producer(other, CHANNEL);
    lanebus_close(&other);
    wait_until(!channel_exists(f->bus, CHANNEL));
    wait_until(descriptor_count(f->daemon->pid) == before);
}

struct inherited {
    struct lanebus *bus;
    struct ends ends;
};

static void use_inherited_handles(void *argument)
{
    struct inherited *handles = argument;
    struct ends ends = handles->ends;
    struct lanebus_producer *producer;
    struct lanebus_message m;
    struct iovec part = { "x", 1 };
    size_t stored;
    void *data;
    assert_error(lanebus_send(ends.out, "x", 1), -ECHILD, "fork");
    assert_result(lanebus_send_gather(ends.out, &part, 1, NULL), -ECHILD);
    assert_result(lanebus_send_batch(ends.out, &part, 1, NULL, &stored), -ECHILD);
    assert_result(lanebus_reserve(ends.out, 1, NULL, &data), -ECHILD);
    assert_result(lanebus_commit(ends.out, 0), -ECHILD);
    assert_result(lanebus_producer_wait_consumers(ends.out, 1, 0), -ECHILD);
    assert_result(lanebus_receive(ends.in, &m, 0), -ECHILD);
    assert_result(lanebus_receive_batch(ends.in, &m, 1, 0), -ECHILD);
    assert_result(lanebus_producer_open(handles->bus, CHANNEL, NULL, &producer), -ECHILD);
    assert_result(lanebus_channel_delete(handles->bus, CHANNEL), -ECHILD);

    /* These cannot report an error, and must not crash. */
    lanebus_producer_qos(ends.out);
    lanebus_consumer_missed(ends.in);
    lanebus_producer_interrupt(ends.out);
    lanebus_consumer_interrupt(ends.in);
    lanebus_abort(ends.out);
    lanebus_consumer_close(&ends.in);
    lanebus_close(&handles->bus);

    struct lanebus *own = connect_bus();
    send_words(open_producer(own, CHANNEL), "child");
    lanebus_close(&own);
}

static void a_forked_child_cannot_use_or_disturb_its_parents_handles(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "a b");
    expect_text(ends.in, "a");
    struct inherited handles = { f->bus, ends };
    assert_int_equal(child_wait(child_fork(use_inherited_handles, &handles)), 0);
    send_words(ends.out, "c");
    expect_words(ends.in, "b child c");
    assert_int_equal(stat_of(f->bus, CHANNEL).consumers, 1);
}

/* A struct as a later header might declare it. */
#define LONGER(type)                                                                               \
    struct {                                                                                       \
        struct type known;                                                                         \
        int64_t added;                                                                             \
    }

static void longer_options_pass_only_while_the_excess_is_zero(void **state)
{
    struct fixture *f = *state;
    LONGER(lanebus_options) bus = { .known.size = sizeof(bus) };
    LONGER(lanebus_settings) settings = { .known.size = sizeof(settings) };
    LONGER(lanebus_producer_options) producer = { .known.size = sizeof(producer) };
    LONGER(lanebus_consumer_options) consumer = { .known.size = sizeof(consumer) };
    for (int64_t added = 0; added <= 1; added++) {
        int expected = added ? -E2BIG : 0;
        struct lanebus *other = NULL;
        struct ends ends;
        bus.added = settings.added = producer.added = consumer.added = added;
        assert_result(lanebus_connect(&bus.known, &other), expected);
        lanebus_close(&other);
        assert_result(lanebus_channel_create(f->bus, CHANNEL, &settings.known), expected);
        assert_result(lanebus_producer_open(f->bus, CHANNEL, &producer.known, &ends.out), expected);
        assert_result(lanebus_consumer_open(f->bus, CHANNEL, &consumer.known, &ends.in), expected);
    }
}

static void shorter_options_are_neither_read_nor_written_past_their_size(void **state)
{
    struct fixture *f = *state;
    struct lanebus_settings settings = { .size = offsetof(struct lanebus_settings, priority),
                                         .order = LANEBUS_ORDER_FIFO,
                                         .priority = 99 };
    struct lanebus_consumer_options options = {
        .size = offsetof(struct lanebus_consumer_options, if_missing),
        .settings = &settings,
        .if_missing = LANEBUS_MISSING_FAIL,
    };
    open_consumer_with(f->bus, CHANNEL, &options);
    assert_int_equal(settings_of(f->bus, CHANNEL).priority, 4);

    settings.order = 0;
    assert_ok(lanebus_channel_settings(f->bus, CHANNEL, &settings));
    assert_int_equal(settings.order, LANEBUS_ORDER_FIFO);
    assert_int_equal(settings.priority, 99);
    assert_int_equal(settings.size, offsetof(struct lanebus_settings, priority));
}

static void an_option_out_of_range_is_refused_by_name(void **state)
{
    struct fixture *f = *state;
    struct ends ends;
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.spin = 17), &ends.in),
                 -EINVAL, "spin", "17");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.depth = -3), &ends.in),
                 -EINVAL, "depth", "-3");
    assert_error(
        lanebus_producer_open(f->bus, CHANNEL, PRODUCER_OPTIONS(.if_missing = 17), &ends.out),
        -EINVAL, "if_missing", "17");
    assert_false(channel_exists(f->bus, CHANNEL));
}

static int use_a_channel_of_its_own(void *bus)
{
    char name[32];
    snprintf(name, sizeof(name), "thread-%d", gettid());
    for (int i = 0; i < 25; i++) {
        struct lanebus_consumer *in = open_consumer(bus, name);
        struct lanebus_producer *out = open_producer(bus, name);
        assert_ok(send_text(out, name, NULL));
        expect_text(in, name);
        assert_string_equal(stat_of(bus, name).name, name);
        lanebus_producer_close(&out);
        lanebus_consumer_close(&in);
        assert_error(lanebus_channel_create(bus, name, SETTINGS(.priority = 10)), -EINVAL,
                     "priority");
    }
    return 0;
}

static void threads_share_one_bus_handle(void **state)
{
    struct fixture *f = *state;
    struct task *threads[6];
    assert_result(lanebus_channel_delete(f->bus, "mine"), -ENOENT);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = task_start(use_a_channel_of_its_own, f->bus);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_ok(task_finish(threads[i]));
    assert_contains(lanebus_last_error(), "mine"); /* the threads' errors were their own */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_close_clears_its_handle_and_accepts_null),
        BUS_TEST(closing_a_bus_closes_its_ends_and_frees_the_daemons_descriptors),
        BUS_TEST(a_forked_child_cannot_use_or_disturb_its_parents_handles),
        BUS_TEST(longer_options_pass_only_while_the_excess_is_zero),
        BUS_TEST(shorter_options_are_neither_read_nor_written_past_their_size),
        BUS_TEST(an_option_out_of_range_is_refused_by_name),
        BUS_TEST(threads_share_one_bus_handle),
    };
    return run_on_both_loops(tests);
}

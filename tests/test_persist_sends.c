/* When each form of send waits for the disk, and what it has put there when it returns. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#define BRIEF (20 * MILLISECOND)

static const struct iovec batch[] = { { "b", 1 }, { "c", 1 } };

static int flush_forever(void *producer)
{
    return lanebus_flush(producer, LANEBUS_FOREVER);
}

static int send_in_place(struct lanebus_producer *out, const char *text)
{
    void *data;
    size_t size = strlen(text);
    assert_ok(lanebus_reserve(out, size, NULL, &data));
    memcpy(data, text, size);
    return lanebus_commit(out, size);
}

static void the_delivery_mode_is_the_channels_until_it_is_set(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    assert_int_equal(lanebus_producer_qos(open_producer(f->bus, "plain")).delivery_mode,
                     LANEBUS_TRANSIENT);
    assert_int_equal(lanebus_producer_qos(out).delivery_mode, LANEBUS_PERSISTENT);
    assert_ok(lanebus_producer_set_delivery_mode(out, LANEBUS_TRANSIENT));
    assert_result(lanebus_producer_set_delivery_mode(out, LANEBUS_PERSISTENT + 1), -EINVAL);
    assert_result(send_text(out, "a", QOS(.delivery_mode = LANEBUS_PERSISTENT + 1)), -EINVAL);
    assert_int_equal(lanebus_producer_qos(out).delivery_mode, LANEBUS_TRANSIENT);
    assert_ok(lanebus_producer_set_delivery_mode(out, LANEBUS_MODE_OF_CHANNEL));
    assert_int_equal(lanebus_producer_qos(out).delivery_mode, LANEBUS_PERSISTENT);
}

static void a_persistent_message_needs_a_channel_with_persist_all(void **state)
{
    struct fixture *f = *state;
    const struct lanebus_qos *qos = QOS(.delivery_mode = LANEBUS_PERSISTENT);
    for (int persist = LANEBUS_PERSIST_NONE; persist < LANEBUS_PERSIST_ALL; persist++) {
        struct ends ends = open_ends(f->bus, SETTINGS(.persist = persist));
        assert_error(send_text(ends.out, "a", qos), -ENOTSUP, CHANNEL, "persist");
        assert_result(lanebus_reserve(ends.out, 1, qos, &(void *){ 0 }), -ENOTSUP);
        assert_result(lanebus_send_batch(ends.out, batch, 2, qos, &(size_t){ 0 }), -ENOTSUP);
        assert_result(lanebus_send_to_with(open_producer(f->bus, NULL), CHANNEL, "a", 1, qos),
                      -ENOTSUP);
        assert_result(lanebus_producer_set_delivery_mode(ends.out, LANEBUS_PERSISTENT), -ENOTSUP);
        send_words(ends.out, "plain");
        assert_ok(lanebus_flush(ends.out, 0));
        expect_words(ends.in, "plain");
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void every_form_of_send_is_on_disk_when_it_returns(void **state)
{
    struct fixture *f = *state;
    assert_ok(send_text(work_create(f->bus, PERSISTENT()), "a", NULL));
    fixture_reboot(f);
    assert_ok(lanebus_send_batch(open_producer(f->bus, CHANNEL), batch, 2, NULL, &(size_t){ 0 }));
    fixture_reboot(f);
    assert_ok(lanebus_send_gather(open_producer(f->bus, CHANNEL), batch, 2, NULL));
    fixture_reboot(f);
    assert_ok(send_in_place(open_producer(f->bus, CHANNEL), "d"));
    fixture_reboot(f);
    assert_ok(lanebus_send_to(open_producer(f->bus, NULL), CHANNEL, "e", 1));
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "a b c bc d e");
}

static void every_form_of_send_times_out_on_a_paused_daemon_and_is_still_delivered(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, PERSISTENT());
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    assert_ok(lanebus_send_to(unbound, CHANNEL, "first", 5));
    assert_ok(lanebus_producer_set_timeout(ends.out, BRIEF));
    assert_ok(lanebus_producer_set_timeout(unbound, BRIEF));
    child_pause(f->daemon);

    int64_t start = lanebus_now();
    assert_error(send_text(ends.out, "a", NULL), -ETIMEDOUT, CHANNEL, "disk");
    assert_true(lanebus_now() - start >= BRIEF);
    assert_result(lanebus_send_batch(ends.out, batch, 2, NULL, &(size_t){ 0 }), -ETIMEDOUT);
    assert_result(lanebus_send_gather(ends.out, batch, 2, NULL), -ETIMEDOUT);
    assert_result(send_in_place(ends.out, "d"), -ETIMEDOUT);
    assert_result(lanebus_send_to(unbound, CHANNEL, "e", 1), -ETIMEDOUT);
    assert_ok(send_text(ends.out, "transient", QOS(.delivery_mode = LANEBUS_TRANSIENT)));
    expect_words(ends.in, "first a b c bc d e transient");
}

static void a_flush_waits_for_all_that_a_pipelined_producer_sent(void **state)
{
    enum { COUNT = 3000 };
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT(.order = LANEBUS_ORDER_FIFO));
    assert_false(lanebus_producer_pipelined(out));
    assert_ok(lanebus_producer_set_pipelined(out, true));
    assert_true(lanebus_producer_pipelined(out));
    child_pause(f->daemon);
    assert_ok(lanebus_flush(out, 0));
    for (int i = 0; i < COUNT; i++) {
        assert_ok(lanebus_producer_set_priority(out, i % LANEBUS_LANES));
        assert_ok(send_payload(out, i, i));
    }
    assert_result(lanebus_flush(out, 0), -ETIMEDOUT);
    assert_result(lanebus_flush(out, -1), -EINVAL);
    struct task *flush = task_start_blocked(flush_forever, out);
    child_signal(f->daemon, SIGCONT);
    assert_ok(task_finish(flush));

    fixture_reboot(f);
    struct lanebus_consumer *in = open_automatic_worker(f->bus);
    for (int i = 0; i < COUNT; i++)
        expect_payload(in, i, i);
    expect_nothing(in);
}

static void the_flush_of_an_unbound_producer_covers_every_channel(void **state)
{
    static const char *const names[] = { "one", "other" };
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, NULL);
    assert_ok(lanebus_producer_set_pipelined(out, true));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(lanebus_channel_create(f->bus, names[i], PERSISTENT(.kind = LANEBUS_QUEUE)));
        assert_ok(lanebus_send_to(out, names[i], "a", 1));
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        child_pause(f->daemon);
        assert_ok(lanebus_send_to(out, names[i], "b", 1));
        assert_result(lanebus_flush(out, 0), -ETIMEDOUT);
        child_signal(f->daemon, SIGCONT);
        assert_ok(lanebus_flush(out, PATIENCE));
    }
    fixture_reboot(f);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_words(open_consumer(f->bus, names[i]), "a b");
}

static void a_send_that_waits_for_the_disk_can_be_interrupted(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    child_pause(f->daemon);
    struct task *send = task_start_blocked(send_forever, out);
    lanebus_producer_interrupt(out);
    assert_result(task_finish(send), -EINTR);
}

static void a_send_waits_for_the_next_daemon_to_write_it(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    send_words(out, "early");
    fixture_kill_daemon(f);
    struct task *send = task_start_blocked(send_forever, out);
    fixture_start_daemon(f);
    assert_ok(task_finish(send));
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "early late");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_delivery_mode_is_the_channels_until_it_is_set),
        BUS_TEST(a_persistent_message_needs_a_channel_with_persist_all),
        BUS_TEST(every_form_of_send_is_on_disk_when_it_returns),
        BUS_TEST(every_form_of_send_times_out_on_a_paused_daemon_and_is_still_delivered),
        BUS_TEST(a_flush_waits_for_all_that_a_pipelined_producer_sent),
        BUS_TEST(the_flush_of_an_unbound_producer_covers_every_channel),
        BUS_TEST(a_send_that_waits_for_the_disk_can_be_interrupted),
        BUS_TEST(a_send_waits_for_the_next_daemon_to_write_it),
    };
    return run_on_both_loops(tests);
}

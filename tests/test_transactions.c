/* What a transaction collects, when that appears, and when it is refused. */
#include "tests/support/memory.h"
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static void every_form_of_send_is_collected_until_the_commit(void **state)
{
    static const struct iovec parts[] = { { "b", 1 }, { "c", 1 } };
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_properties *properties = new_properties();
    size_t stored;
    void *data;
    assert_ok(lanebus_properties_set_int(properties, "n", 5));
    assert_ok(lanebus_transaction_begin(ends.out));
    assert_ok(send_text(ends.out, "typed", QOS(.priority = 4, .properties = properties)));
    lanebus_properties_free(&properties);
    assert_ok(send_payload(ends.out, 2 * MIB, 1));
    assert_ok(lanebus_send(ends.out, NULL, 0));
    assert_ok(lanebus_send_batch(ends.out, parts, 2, NULL, &stored));
    assert_int_equal(stored, 2);
    assert_ok(lanebus_send_gather(ends.out, parts, 2, NULL));
    assert_ok(lanebus_reserve(ends.out, 100, NULL, &data));
    lanebus_abort(ends.out);
    assert_ok(lanebus_reserve(ends.out, 100, NULL, &data));
    assert_int_equal((uintptr_t)data % 16, 0);
    memset(data, 'd', 100);
    assert_ok(lanebus_commit(ends.out, 2));
    expect_nothing(ends.in);
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);

    assert_ok(lanebus_transaction_commit(ends.out));
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 7);
    struct lanebus_message typed = expect_text(ends.in, "typed");
    assert_property(&typed, "n", "5");
    assert_true(expect_payload(ends.in, 2 * MIB, 1).serial > typed.serial);
    expect_words(ends.in, "(empty) b c bc dd");
}

static void expect_all_lanes(struct lanebus *bus, int order, const char *words)
{
    struct ends ends = open_ends(bus, SETTINGS(.order = order));
    stage_words(ends.out, "a3 b0 c9 d1 e8 f2 g7 h4 i6 j5 k3");
    send_words(open_producer(bus, CHANNEL), "meanwhile3");
    assert_ok(lanebus_transaction_commit(ends.out));
    send_words(ends.out, "after3");
    expect_words(ends.in, words);
}

static void in_priority_order_its_messages_join_their_lanes_at_the_commit(void **state)
{
    struct fixture *f = *state;
    expect_all_lanes(f->bus, LANEBUS_ORDER_PRIORITY,
                     "c9 e8 g7 i6 j5 h4 meanwhile3 a3 k3 after3 f2 d1 b0");
}

static void in_fifo_order_its_messages_take_their_place_at_the_commit(void **state)
{
    struct fixture *f = *state;
    expect_all_lanes(f->bus, LANEBUS_ORDER_FIFO,
                     "meanwhile3 a3 b0 c9 d1 e8 f2 g7 h4 i6 j5 k3 after3");
}

static void a_rollback_or_a_close_sends_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    stage_words(ends.out, "a b9");
    assert_ok(lanebus_transaction_rollback(ends.out));
    send_words(ends.out, "plain");
    stage_words(ends.out, "");
    assert_ok(lanebus_transaction_commit(ends.out));
    stage_words(ends.out, "kept");
    assert_ok(lanebus_transaction_commit(ends.out));
    stage_words(ends.out, "c");
    lanebus_producer_close(&ends.out);
    expect_words(ends.in, "plain kept");
    assert_int_equal(lanebus_consumer_missed(ends.in), 0);
}

static void a_commit_wakes_sleepers_and_descriptors(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    int fd = lanebus_consumer_fd(open_consumer(f->bus, CHANNEL));
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    stage_words(ends.out, "a b");
    assert_false(is_readable(fd));
    assert_ok(lanebus_transaction_commit(ends.out));
    assert_ok(task_finish(sleeper));
    assert_true(becomes_readable(fd, PATIENCE));
}

static void a_commit_that_does_not_fit_drops_nothing_and_stays_open_under_every_policy(void **state)
{
    struct fixture *f = *state;
    for (int policy = LANEBUS_FULL_BLOCK; policy <= LANEBUS_FULL_REJECT; policy++) {
        struct ends ends = open_ends(f->bus, SETTINGS(.when_full = policy, .max_messages = 4));
        send_words(ends.out, "a0 b0");
        stage_words(ends.out, "c8 d8 e7");
        assert_error(commit_transaction(ends.out), -ENOBUFS, CHANNEL);
        expect_words(ends.in, "a0 b0");
        send_words(ends.out, "f7");
        assert_ok(lanebus_transaction_commit(ends.out));
        expect_words(ends.in, "c8 d8 e7 f7");
        assert_int_equal(lanebus_consumer_missed(ends.in), 0);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

static void a_send_that_could_never_fit_is_refused_and_the_rest_can_be_committed(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 5, .max_bytes = MIB));
    assert_ok(lanebus_transaction_begin(ends.out));
    assert_result(send_payload(ends.out, MIB / 4 + 1, 0), -EMSGSIZE);
    for (uint64_t key = 0; key < 4; key++)
        assert_ok(send_payload(ends.out, MIB / 4, key));
    assert_error(send_payload(ends.out, 1, 0), -ENOBUFS, CHANNEL);
    assert_ok(send_payload(ends.out, 0, 0));
    assert_error(send_payload(ends.out, 0, 0), -ENOBUFS, CHANNEL);
    assert_ok(lanebus_transaction_commit(ends.out));
    for (uint64_t key = 0; key < 4; key++)
        expect_payload(ends.in, MIB / 4, key);
    expect_words(ends.in, "(empty)");
}

static void only_priority_9_in_a_transaction_may_use_the_reserve(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.max_messages = 2, .reserve = 2));
    send_words(ends.out, "a b");
    stage_words(ends.out, "c9 d8");
    assert_result(lanebus_transaction_commit(ends.out), -ENOBUFS);
    assert_ok(lanebus_transaction_rollback(ends.out));
    stage_words(ends.out, "e9 f9");
    assert_ok(lanebus_transaction_commit(ends.out));
    expect_words(ends.in, "e9 f9 a b");
}

static void calls_out_of_turn_are_errors_that_change_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    void *data;
    assert_result(lanebus_transaction_begin(open_producer(f->bus, NULL)), -EDESTADDRREQ);
    assert_error(lanebus_transaction_commit(ends.out), -EINVAL, "no transaction");
    assert_error(lanebus_transaction_rollback(ends.out), -EINVAL, "no transaction");
    assert_ok(lanebus_reserve(ends.out, 1, NULL, &data));
    assert_error(lanebus_transaction_begin(ends.out), -EBUSY, "reservation");
    lanebus_abort(ends.out);

    stage_words(ends.out, "a");
    assert_error(lanebus_transaction_begin(ends.out), -EALREADY, "already");
    assert_result(send_text(ends.out, "b", QOS(.priority = 10)), -EINVAL);
    assert_result(send_text(ends.out, "b", QOS(.delivery_mode = LANEBUS_PERSISTENT)), -ENOTSUP);
    assert_ok(lanebus_reserve(ends.out, 1, NULL, &data));
    assert_error(lanebus_transaction_commit(ends.out), -EBUSY, "reservation");
    assert_error(lanebus_transaction_rollback(ends.out), -EBUSY, "reservation");
    lanebus_abort(ends.out);
    assert_ok(lanebus_transaction_commit(ends.out));
    expect_words(ends.in, "a");
}

static void a_commit_that_nobody_hears_or_that_finds_no_channel_ends_the_transaction(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    stage_words(out, "a b");
    assert_result(lanebus_transaction_commit(out), LANEBUS_UNHEARD);
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.unheard, 2);

    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    stage_words(out, "c");
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_result(lanebus_transaction_commit(out), -EIDRM);
    assert_result(lanebus_transaction_rollback(out), -EINVAL);
    assert_result(lanebus_receive(in, &(struct lanebus_message){ 0 }, 0), -EIDRM);
}

static void a_persistent_commit_is_invisible_until_it_is_on_disk(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    struct lanebus_consumer *in = open_worker(f->bus);
    assert_ok(lanebus_producer_set_pipelined(out, true));
    stage_words(out, "a1 b9");
    assert_ok(send_text(out, "transient", QOS(.delivery_mode = LANEBUS_TRANSIENT)));
    child_pause(f->daemon);
    struct task *commit = task_start_blocked(commit_transaction, out);
    expect_nothing(in);
    child_signal(f->daemon, SIGCONT);
    assert_ok(task_finish(commit));
    expect_words(in, "b9 a1 transient");
    fixture_reboot(f);
    expect_words(open_worker(f->bus), "b9 a1 transient");
}

static void a_persistent_commit_goes_ahead_at_its_timeout_and_a_transient_one_at_once(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, PERSISTENT());
    assert_ok(lanebus_producer_set_timeout(ends.out, 20 * MILLISECOND));
    child_pause(f->daemon);
    stage_words(ends.out, "a1 b9");
    assert_error(lanebus_transaction_commit(ends.out), -ETIMEDOUT, "disk");
    expect_words(ends.in, "b9 a1");

    assert_ok(lanebus_producer_set_delivery_mode(ends.out, LANEBUS_TRANSIENT));
    stage_words(ends.out, "c1 d9");
    assert_ok(lanebus_transaction_commit(ends.out));
    expect_words(ends.in, "d9 c1");
}

static void a_browser_sees_a_transaction_whole_or_not_at_all(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct producer_slot *slot = slot_of(out);
    send_words(out, "old1 old9");
    stage_words(out, "a1 b9 c1");
    struct lanebus_consumer *earlier = open_browser(f->bus);
    struct position urgent = position_load(&slot->rings[9].tail);
    assert_ok(lanebus_transaction_commit(out));
    expect_words(earlier, "old9 old1");

    /* Back to where a producer may halt: it has committed, and counted only one of the lanes. */
    slot->transaction -= TRANSACTION_PHASES - TRANSACTION_COMMITTED;
    position_publish(&slot->rings[9].tail, urgent);
    expect_words(open_browser(f->bus), "old9 b9 old1 a1 c1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_form_of_send_is_collected_until_the_commit),
        BUS_TEST(in_priority_order_its_messages_join_their_lanes_at_the_commit),
        BUS_TEST(in_fifo_order_its_messages_take_their_place_at_the_commit),
        BUS_TEST(a_rollback_or_a_close_sends_nothing),
        BUS_TEST(a_commit_wakes_sleepers_and_descriptors),
        BUS_TEST(a_commit_that_does_not_fit_drops_nothing_and_stays_open_under_every_policy),
        BUS_TEST(a_send_that_could_never_fit_is_refused_and_the_rest_can_be_committed),
        BUS_TEST(only_priority_9_in_a_transaction_may_use_the_reserve),
        BUS_TEST(calls_out_of_turn_are_errors_that_change_nothing),
        BUS_TEST(a_commit_that_nobody_hears_or_that_finds_no_channel_ends_the_transaction),
        BUS_TEST(a_persistent_commit_is_invisible_until_it_is_on_disk),
        BUS_TEST(a_persistent_commit_goes_ahead_at_its_timeout_and_a_transient_one_at_once),
        BUS_TEST(a_browser_sees_a_transaction_whole_or_not_at_all),
    };
    return run_on_default_loop(tests);
}

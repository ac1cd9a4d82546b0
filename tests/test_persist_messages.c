/* What a stored message keeps through a reboot. */
#include "tests/support/work.h"

#include <errno.h>

static void expect_order_after_reboots(struct fixture *f, int order, const char *words)
{
    struct lanebus_producer *one = work_create(f->bus, PERSISTENT(.order = order));
    struct lanebus_producer *other = open_producer(f->bus, CHANNEL);
    send_words(other, "a1 b9");
    send_words(one, "c1 d0 e9");
    send_words(other, "f1");
    fixture_reboot(f);
    send_words(open_producer(f->bus, CHANNEL), "g9 h1");
    fixture_reboot(f);
    expect_words(open_worker(f->bus), words);
}

static void priority_order_holds_across_producers_and_reboots(void **state)
{
    expect_order_after_reboots(*state, LANEBUS_ORDER_PRIORITY, "b9 e9 g9 a1 c1 f1 h1 d0");
}

static void fifo_order_holds_across_producers_and_reboots(void **state)
{
    expect_order_after_reboots(*state, LANEBUS_ORDER_FIFO, "a1 b9 c1 d0 e9 f1 g9 h1");
}

static void a_message_keeps_its_id_sender_time_and_properties(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_string(properties, "colour", "green"));
    assert_ok(lanebus_properties_set_int(properties, "weight", -7));
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_PRECISE_TIME));
    assert_ok(send_text(out, "a", QOS(.priority = 7, .properties = properties)));
    lanebus_properties_free(&properties);
    send_words(open_producer(f->bus, CHANNEL), "b7");
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_NO_ID | LANEBUS_HINT_NO_TIME));
    send_words(out, "c7");

    static const char *const texts[] = { "a", "b7", "c7" };
    struct lanebus_message before[COUNT_OF(texts)];
    struct lanebus_consumer *in = open_browser(f->bus);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        before[i] = expect_text(in, texts[i]);
    fixture_reboot(f);
    fixture_reboot(f);

    in = open_worker(f->bus);
    uint64_t newcomer = lanebus_producer_id(open_producer(f->bus, CHANNEL));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct lanebus_message after = expect_text(in, texts[i]);
        assert_int_equal(after.serial, before[i].serial);
        assert_int_equal(after.sender, before[i].sender);
        assert_int_not_equal(after.sender, newcomer);
        assert_int_equal(after.sender_pid, before[i].sender_pid);
        assert_int_equal(after.sender_uid, before[i].sender_uid);
        assert_int_equal(after.time_ns, before[i].time_ns);
        assert_int_equal(after.properties_size, before[i].properties_size);
        assert_int_equal(after.priority, 7);
        assert_int_equal(after.missed, 0);
        if (i == 0) {
            assert_property(&after, "colour", "green");
            assert_property(&after, "weight", "-7");
        }
    }
}

static void a_batch_in_a_transaction_keeps_its_ttl_time_and_properties(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_int(properties, "weight", -7));
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_PRECISE_TIME));
    const struct iovec batch[] = { { "a", 1 }, { "b", 1 } };
    const struct lanebus_qos qos = { .priority = 7, .ttl_ms = 3600000, .properties = properties };
    assert_ok(lanebus_transaction_begin(out));
    assert_ok(send_text(out, "bare", QOS(.priority = 7)));
    assert_ok(lanebus_send_batch(out, batch, COUNT_OF(batch), &qos, NULL));
    assert_ok(lanebus_transaction_commit(out));
    lanebus_properties_free(&properties);
    struct lanebus_consumer *in = open_browser(f->bus);
    expect_text(in, "bare");
    struct lanebus_message before = expect_text(in, "a");
    assert_int_not_equal(before.expiry_ns, LANEBUS_FOREVER);
    fixture_reboot(f);

    in = open_worker(f->bus);
    struct lanebus_message bare = expect_text(in, "bare");
    assert_int_equal(bare.expiry_ns, LANEBUS_FOREVER);
    assert_int_equal(bare.properties_size, 0);
    for (size_t i = 0; i < COUNT_OF(batch); i++) {
        struct lanebus_message after = expect_text(in, batch[i].iov_base);
        assert_int_equal(after.time_ns, before.time_ns);
        /* Between boots it goes by the date, and no two clocks are read at one instant. */
        assert_in_range(after.expiry_ns - before.expiry_ns + PATIENCE, 0, 2 * PATIENCE);
        assert_property(&after, "weight", "-7");
    }
}

static void payloads_from_empty_to_the_largest_come_back_whole(void **state)
{
    static const size_t sizes[] = { 0, 1, 4 * KIB, 64 * KIB + 1, 8 * MIB, 17, MIB - 1 };
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_ok(send_payload(out, sizes[i], i));
    fixture_reboot(f);
    struct lanebus_consumer *in = open_worker(f->bus);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect_payload(in, sizes[i], i);
    expect_nothing(in);
}

static void a_ttl_runs_on_while_the_bus_is_down(void **state)
{
    enum { TTL_MS = 150 };
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    assert_ok(send_text(out, "long", QOS(.ttl_ms = LANEBUS_TTL_MAX_MS)));
    assert_ok(send_text(out, "short", QOS(.ttl_ms = TTL_MS)));
    assert_ok(send_text(out, "endless", QOS(.ttl_ms = 0)));
    fixture_power_off(f);
    let_time_pass(TTL_MS * MILLISECOND);
    fixture_start_daemon(f);
    expect_words(open_worker(f->bus), "long endless");
}

static void transient_messages_are_delivered_but_do_not_survive(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, PERSISTENT());
    assert_ok(send_text(out, "a", QOS(.priority = 4, .delivery_mode = LANEBUS_TRANSIENT)));
    send_words(out, "B");
    assert_ok(lanebus_producer_set_delivery_mode(out, LANEBUS_TRANSIENT));
    send_words(out, "c");
    assert_ok(send_text(out, "D", QOS(.priority = 4, .delivery_mode = LANEBUS_PERSISTENT)));
    send_words(out, "e");
    expect_words(open_browser(f->bus), "a B c D e");
    save_progress(f->bus);
    fixture_reboot(f);
    expect_counts(f->bus, .backlog = 2);
    expect_words(open_worker(f->bus), "B D");
}

static void restored_messages_count_against_the_limits(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT(.max_messages = 3, .when_full = LANEBUS_FULL_REJECT)),
               "a b");
    fixture_reboot(f);
    struct lanebus_producer *out = open_producer(f->bus, CHANNEL);
    send_words(out, "c");
    assert_result(send_text(out, "refused", NULL), -ENOBUFS);
    expect_words(open_automatic_worker(f->bus), "a b c");
    send_words(out, "d e f");
}

static void evicted_and_purged_messages_do_not_come_back(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, PERSISTENT(.max_messages = 2, .when_full = LANEBUS_FULL_OLDEST)),
               "a b c d");
    save_progress(f->bus);
    fixture_reboot(f);
    expect_words(open_browser(f->bus), "c d");
    assert_int_equal(work_operate(lanebus_purge, f->bus), 2);
    save_progress(f->bus);
    fixture_reboot(f);
    expect_nothing(open_worker(f->bus));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(priority_order_holds_across_producers_and_reboots),
        BUS_TEST(fifo_order_holds_across_producers_and_reboots),
        BUS_TEST(a_message_keeps_its_id_sender_time_and_properties),
        BUS_TEST(a_batch_in_a_transaction_keeps_its_ttl_time_and_properties),
        BUS_TEST(payloads_from_empty_to_the_largest_come_back_whole),
        BUS_TEST(a_ttl_runs_on_while_the_bus_is_down),
        BUS_TEST(transient_messages_are_delivered_but_do_not_survive),
        BUS_TEST(restored_messages_count_against_the_limits),
        BUS_TEST(evicted_and_purged_messages_do_not_come_back),
    };
    return run_on_both_forms(tests);
}

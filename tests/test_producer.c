/* The producer of JMS: its getters and setters, its four sends, and their misuse. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <errno.h>
#include <stdio.h>

enum { ATTACHED_AT_MOST = 64 };

static void bound_and_unbound_producers_read_back_what_was_set(void **state)
{
    struct fixture *f = *state;
    const char *const channels[] = { CHANNEL, NULL };
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        struct lanebus_producer *out = open_producer(f->bus, channels[i]);
        struct lanebus_qos qos = lanebus_producer_qos(out);
        enum lanebus_delivery_mode mode = channels[i] ? LANEBUS_TRANSIENT : LANEBUS_MODE_OF_CHANNEL;
        assert_int_equal(qos.priority, channels[i] ? 4 : LANEBUS_PRIORITY_OF_CHANNEL);
        assert_int_equal(qos.ttl_ms, channels[i] ? 0 : LANEBUS_TTL_OF_CHANNEL);
        assert_int_equal(qos.delivery_mode, mode);
        assert_null(qos.properties);
        assert_int_equal(lanebus_producer_hints(out), 0);

        assert_ok(lanebus_producer_set_priority(out, 8));
        assert_ok(lanebus_producer_set_ttl(out, 1500));
        assert_ok(lanebus_producer_set_delivery_mode(out, LANEBUS_MODE_OF_CHANNEL));
        assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_NO_ID | LANEBUS_HINT_NO_TIME));
        assert_result(lanebus_producer_set_priority(out, 10), -EINVAL);
        assert_result(lanebus_producer_set_ttl(out, -1), -EINVAL);
        assert_result(lanebus_producer_set_delivery_mode(out, LANEBUS_PERSISTENT + 1), -EINVAL);
        qos = lanebus_producer_qos(out);
        assert_int_equal(qos.priority, 8);
        assert_int_equal(qos.ttl_ms, 1500);
        assert_int_equal(qos.delivery_mode, mode);
        assert_int_equal(lanebus_producer_hints(out), LANEBUS_HINT_NO_ID | LANEBUS_HINT_NO_TIME);
    }
}

static void a_producer_reports_its_channel_or_that_it_has_none(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    struct ends ends = open_ends(f->bus, NULL);
    assert_string_equal(lanebus_producer_channel(ends.out), CHANNEL);
    assert_ok(lanebus_send_to(unbound, CHANNEL, "a", 1));
    assert_null(lanebus_producer_channel(unbound));
    assert_int_equal(lanebus_producer_id(unbound), 0);
    assert_int_equal(lanebus_producer_max_size(unbound), 0);
    assert_int_not_equal(expect_text(ends.in, "a").sender, 0);
}

static void the_four_sends_use_the_producers_qos_or_their_own(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.order = LANEBUS_ORDER_FIFO));
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    assert_ok(lanebus_producer_set_priority(ends.out, 1));
    assert_ok(lanebus_producer_set_priority(unbound, 3));
    assert_ok(lanebus_send_with(ends.out, "", 0, QOS(.priority = 0)));
    assert_ok(lanebus_send(ends.out, "", 0));
    assert_ok(lanebus_send_to_with(unbound, CHANNEL, "", 0, QOS(.priority = 2)));
    assert_ok(lanebus_send_to(unbound, CHANNEL, "", 0));
    for (int priority = 0; priority < 4; priority++)
        assert_int_equal(expect_text(ends.in, "").priority, priority);
}

static void an_unbound_producer_follows_each_channel_until_it_sets_its_own_values(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in = open_ends(f->bus, SETTINGS(.priority = 2)).in;
    struct lanebus_consumer *other =
        open_consumer_with(f->bus, "other", CONSUMER_OPTIONS(.settings = SETTINGS(.priority = 6)));
    struct lanebus_producer *out = open_producer(f->bus, NULL);
    assert_ok(lanebus_send_to(out, CHANNEL, "a", 1));
    assert_ok(lanebus_send_to_with(out, "other", "b", 1, NULL));
    assert_int_equal(expect_text(in, "a").priority, 2);
    assert_int_equal(expect_text(other, "b").priority, 6);

    assert_ok(lanebus_producer_set_priority(out, 8));
    assert_ok(lanebus_send_to(out, CHANNEL, "c", 1));
    assert_int_equal(expect_text(in, "c").priority, 8);

    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_NO_ID | LANEBUS_HINT_NO_TIME));
    assert_ok(lanebus_send_to(out, CHANNEL, "d", 1));
    struct lanebus_message message = expect_text(in, "d");
    assert_int_equal(message.serial, 0);
    assert_int_equal(message.time_ns, 0);

    assert_ok(lanebus_producer_set_ttl(out, 1));
    assert_ok(lanebus_send_to(out, CHANNEL, "brief", 5));
    let_time_pass(2 * MILLISECOND);
    expect_nothing(in);

    assert_ok(lanebus_producer_set_delivery_mode(out, LANEBUS_PERSISTENT));
    assert_result(lanebus_send_to(out, CHANNEL, "e", 1), -ENOTSUP);
}

static void what_an_unbound_producer_reads_back_leaves_the_rest_to_the_channel(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, SETTINGS(.priority = 7, .ttl_ms = LANEBUS_TTL_MAX_MS));
    struct lanebus_producer *out = open_producer(f->bus, NULL);
    struct lanebus_qos urgent = lanebus_producer_qos(out), lasting = urgent;
    urgent.priority = 9;
    lasting.ttl_ms = 0;
    assert_ok(lanebus_send_to_with(out, CHANNEL, "lasting", 7, &lasting));
    assert_ok(lanebus_send_to_with(out, CHANNEL, "urgent", 6, &urgent));
    assert_int_not_equal(expect_text(ends.in, "urgent").expiry_ns, LANEBUS_FOREVER);
    struct lanebus_message message = expect_text(ends.in, "lasting");
    assert_int_equal(message.priority, 7);
    assert_int_equal(message.expiry_ns, LANEBUS_FOREVER);
    assert_result(lanebus_send_with(ends.out, "x", 1, &lasting), -EINVAL);
}

static void each_misuse_has_its_own_error_and_stores_nothing(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    const struct lanebus_qos *persistent = QOS(.delivery_mode = LANEBUS_PERSISTENT);
    assert_error(lanebus_send_to(ends.out, CHANNEL, "x", 1), -EISCONN, CHANNEL);
    assert_result(lanebus_send_to_with(ends.out, CHANNEL, "x", 1, QOS()), -EISCONN);
    assert_result(lanebus_send_to(unbound, NULL, "x", 1), -EDESTADDRREQ);
    assert_result(lanebus_send_to(unbound, "", "x", 1), -EINVAL);
    assert_error(lanebus_send_to(unbound, "nowhere", "x", 1), -ENOENT, "nowhere");
    assert_error(lanebus_send_to_with(unbound, CHANNEL, "x", 1, QOS(.priority = 10)), -EINVAL,
                 "priority");
    assert_error(lanebus_send_to_with(unbound, CHANNEL, "x", 1, persistent), -ENOTSUP, "persist");
    assert_error(lanebus_send_with(ends.out, "x", 1, persistent), -ENOTSUP, "persist");
    assert_result(lanebus_producer_set_delivery_mode(ends.out, LANEBUS_PERSISTENT), -ENOTSUP);
    assert_result(lanebus_send_with(ends.out, "x", 1, QOS(.delivery_mode = LANEBUS_PERSISTENT + 1)),
                  -EINVAL);
    assert_false(channel_exists(f->bus, "nowhere"));
    expect_nothing(ends.in);
}

static void every_call_that_needs_a_channel_fails_on_an_unbound_producer(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    struct iovec part = { "x", 1 };
    size_t stored;
    void *data;
    assert_result(lanebus_send(unbound, "x", 1), -EDESTADDRREQ);
    assert_result(lanebus_send_with(unbound, "x", 1, QOS()), -EDESTADDRREQ);
    assert_result(lanebus_send_gather(unbound, &part, 1, NULL), -EDESTADDRREQ);
    assert_result(lanebus_send_batch(unbound, &part, 1, NULL, &stored), -EDESTADDRREQ);
    assert_result(lanebus_reserve(unbound, 1, NULL, &data), -EDESTADDRREQ);
    assert_result(lanebus_producer_wait_consumers(unbound, 1, 0), -EDESTADDRREQ);
    assert_result(lanebus_wait_acknowledged(unbound, 0, NULL, NULL), -EDESTADDRREQ);
    assert_result(lanebus_producer_fd(unbound), -EDESTADDRREQ);
}

static void an_unbound_producer_finds_a_deleted_channel_gone_and_then_its_successor(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_producer *unbound = open_producer(f->bus, NULL);
    assert_ok(lanebus_send_to(unbound, CHANNEL, "a", 1));
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    struct lanebus_consumer *successor = open_consumer(f->bus, CHANNEL);
    assert_result(lanebus_send(ends.out, "b", 1), -EIDRM);
    assert_ok(lanebus_send_to(unbound, CHANNEL, "c", 1));
    expect_words(successor, "c");

    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_result(lanebus_send_to(unbound, CHANNEL, "d", 1), -ENOENT);
    assert_false(channel_exists(f->bus, CHANNEL));
}

static void an_unbound_producer_stays_attached_only_to_the_last_channels_that_heard_it(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, NULL);
    struct lanebus_consumer *consumers[ATTACHED_AT_MOST + 1];
    char name[16];
    for (int i = 0; i <= ATTACHED_AT_MOST; i++) {
        snprintf(name, sizeof(name), "c%d", i);
        consumers[i] = open_consumer(f->bus, name);
        assert_ok(lanebus_send_to(out, name, "a", 1));
    }
    assert_int_equal(stat_of(f->bus, "c0").producers, 0);
    assert_int_equal(stat_of(f->bus, "c1").producers, 1);
    assert_ok(lanebus_send_to(out, "c0", "b", 1));
    expect_words(consumers[0], "a b");

    lanebus_consumer_close(&consumers[0]);
    assert_result(lanebus_send_to(out, "c0", "c", 1), LANEBUS_UNHEARD);
    wait_until(!channel_exists(f->bus, "c0"));
    lanebus_producer_close(&out);
    assert_int_equal(stat_of(f->bus, name).producers, 0);
}

static int send_to_the_channel(void *producer)
{
    return lanebus_send_to(producer, CHANNEL, "late", 4);
}

static void an_unbound_producer_waits_for_room_under_its_own_timeout_and_interrupt(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_producer(f->bus, NULL);
    send_words(work_create(f->bus, SETTINGS(.max_messages = 1)), "fills");
    assert_ok(lanebus_producer_set_timeout(out, 0));
    assert_result(send_to_the_channel(out), -EAGAIN);
    assert_ok(lanebus_producer_set_timeout(out, LANEBUS_FOREVER));
    struct task *sender = task_start_blocked(send_to_the_channel, out);
    lanebus_producer_interrupt(out);
    assert_result(task_finish(sender), -EINTR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(bound_and_unbound_producers_read_back_what_was_set),
        BUS_TEST(a_producer_reports_its_channel_or_that_it_has_none),
        BUS_TEST(the_four_sends_use_the_producers_qos_or_their_own),
        BUS_TEST(an_unbound_producer_follows_each_channel_until_it_sets_its_own_values),
        BUS_TEST(what_an_unbound_producer_reads_back_leaves_the_rest_to_the_channel),
        BUS_TEST(each_misuse_has_its_own_error_and_stores_nothing),
        BUS_TEST(every_call_that_needs_a_channel_fails_on_an_unbound_producer),
        BUS_TEST(an_unbound_producer_finds_a_deleted_channel_gone_and_then_its_successor),
        BUS_TEST(an_unbound_producer_stays_attached_only_to_the_last_channels_that_heard_it),
        BUS_TEST(an_unbound_producer_waits_for_room_under_its_own_timeout_and_interrupt),
    };
    return run_on_default_loop(tests);
}

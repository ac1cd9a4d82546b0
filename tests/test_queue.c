/* What sets a queue apart from a topic. */
#include "tests/support/work.h"

#include <errno.h>

static struct lanebus_producer *open_dynamic_queue(struct lanebus *bus)
{
    struct lanebus_producer *out = NULL;
    assert_ok(lanebus_producer_open(bus, CHANNEL, PRODUCER_OPTIONS(.settings = QUEUE()), &out));
    return out;
}

static void a_queue_keeps_messages_until_a_consumer_comes(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    send_words(out, "a b9 c");
    lanebus_producer_close(&out);
    struct lanebus_channel_stat stat = stat_of(f->bus, CHANNEL);
    assert_int_equal(stat.messages, 3);
    assert_int_equal(stat.losses.unheard, 0);
    assert_int_equal(stat.subscription_count, 1);

    struct lanebus_consumer *in = open_consumer(f->bus, CHANNEL);
    assert_false(expect_delivery(in, "b9", 1).history);
    expect_words(in, "a c");
    assert_int_equal(stat_of(f->bus, CHANNEL).messages, 0);
}

static void a_queue_never_turns_into_a_topic_nor_a_topic_into_a_queue(void **state)
{
    struct fixture *f = *state;
    const struct lanebus_settings *topic = SETTINGS(.kind = LANEBUS_TOPIC);
    struct lanebus_consumer *in;
    send_words(open_dynamic_queue(f->bus), "job");
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.settings = topic), &in),
                 -EEXIST, "kind", "queue", "topic");
    assert_error(lanebus_channel_create(f->bus, CHANNEL, topic), -EEXIST, "kind");
    assert_error(lanebus_channel_set(f->bus, CHANNEL, topic), -EPERM, "kind");
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_int_equal(settings_of(f->bus, CHANNEL).kind, LANEBUS_QUEUE);
    expect_delivery(open_consumer(f->bus, CHANNEL), "job", 1);

    open_consumer(f->bus, "news");
    assert_error(lanebus_consumer_open(f->bus, "news", CONSUMER_OPTIONS(.settings = QUEUE()), &in),
                 -EEXIST, "kind");
}

static void a_dynamic_queue_lives_while_it_has_users_or_messages(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_dynamic_queue(f->bus);
    send_words(out, "job");
    lanebus_producer_close(&out);
    struct lanebus_consumer *worker = open_worker(f->bus);
    expect_delivery(worker, "job", 1);
    lanebus_consumer_close(&worker);

    worker = open_worker(f->bus);
    finish_job(worker, "job", 2);
    assert_false(stat_of(f->bus, CHANNEL).is_static);
    lanebus_consumer_close(&worker);
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void a_parked_message_keeps_a_dynamic_queue_until_it_is_purged(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_dynamic_queue(f->bus);
    assert_ok(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.max_deliveries = 1)));
    send_words(out, "poison");
    lanebus_producer_close(&out);
    park_job(f->bus, "poison");
    assert_int_equal(work_operate(lanebus_purge_parked, f->bus), 1);
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void a_dynamic_queue_goes_once_its_messages_have_expired(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = open_dynamic_queue(f->bus);
    assert_ok(send_text(out, "brief", QOS(.ttl_ms = 20)));
    lanebus_producer_close(&out);
    wait_until(!channel_exists(f->bus, CHANNEL));
}

static void a_lossy_consumer_observes_a_queue_and_takes_nothing_from_it(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct lanebus_consumer *observer =
        open_consumer_with(f->bus, CHANNEL, CONSUMER_OPTIONS(.lossy = 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    send_words(out, "a b");
    finish_job(worker, "a", 1);
    struct lanebus_message seen = expect_text(observer, "a");
    assert_int_equal(seen.receipt, 0);
    assert_result(lanebus_give_back(observer, &seen), -ENOTSUP);
    expect_words(observer, "b");
    refuse_job(worker, "b", 1);
    expect_nothing(observer);
    finish_job(worker, "b", 2);
}

static void a_queue_has_no_named_subscriptions(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *in;
    work_create(f->bus, NULL);
    assert_error(
        lanebus_consumer_open(f->bus, CHANNEL, CONSUMER_OPTIONS(.subscription = "mine"), &in),
        -EINVAL, "queue");
    assert_int_equal(stat_of(f->bus, CHANNEL).subscription_count, 1);
}

static void a_queue_takes_max_consumers_workers(void **state)
{
    struct fixture *f = *state;
    struct lanebus_consumer *extra;
    send_words(work_create(f->bus, SETTINGS(.max_consumers = 2)), "a b");
    finish_job(open_worker(f->bus), "a", 1);
    finish_job(open_worker(f->bus), "b", 1);
    assert_error(lanebus_consumer_open(f->bus, CHANNEL, NULL, &extra), -EUSERS, "max-consumers");
}

static void a_deleted_queue_can_be_drained(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, QUEUE());
    send_words(ends.out, "a b");
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    assert_result(send_text(ends.out, "c", NULL), -EIDRM);
    refuse_job(ends.in, "a", 1);
    finish_job(ends.in, "a", 2);
    finish_job(ends.in, "b", 1);
    assert_result(lanebus_receive(ends.in, &(struct lanebus_message){ 0 }, PATIENCE), -EIDRM);
}

static void a_returned_job_that_expires_frees_its_room_with_no_worker_attached(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_messages = 1));
    struct lanebus_consumer *worker = open_worker(f->bus);
    assert_ok(send_text(out, "brief", QOS(.ttl_ms = 300)));
    refuse_job(worker, "brief", 1);
    lanebus_consumer_close(&worker);
    assert_ok(lanebus_producer_set_timeout(out, PATIENCE));
    send_words(out, "next");
    assert_int_equal(stat_of(f->bus, CHANNEL).losses.expired, 1);
    expect_words(open_worker(f->bus), "next");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_queue_keeps_messages_until_a_consumer_comes),
        BUS_TEST(a_queue_never_turns_into_a_topic_nor_a_topic_into_a_queue),
        BUS_TEST(a_dynamic_queue_lives_while_it_has_users_or_messages),
        BUS_TEST(a_parked_message_keeps_a_dynamic_queue_until_it_is_purged),
        BUS_TEST(a_dynamic_queue_goes_once_its_messages_have_expired),
        BUS_TEST(a_lossy_consumer_observes_a_queue_and_takes_nothing_from_it),
        BUS_TEST(a_queue_has_no_named_subscriptions),
        BUS_TEST(a_queue_takes_max_consumers_workers),
        BUS_TEST(a_deleted_queue_can_be_drained),
        BUS_TEST(a_returned_job_that_expires_frees_its_room_with_no_worker_attached),
    };
    return run_on_default_loop(tests);
}

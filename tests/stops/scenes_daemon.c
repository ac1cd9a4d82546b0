/* Scenes that give the daemon work: managing channels, and cleaning up after clients. */
#include "tests/stops/board.h"
#include "tests/stops/peers.h"
#include "tests/support/wait.h"

#include <errno.h>

static void manage_channel(struct lanebus *bus)
{
    assert_ok(lanebus_channel_create(bus, SIDE_CHANNEL, PERSISTENT(.history = 2)));
    struct lanebus_producer *producer = open_producer(bus, SIDE_CHANNEL);
    send_words(producer, "a b c");
    struct lanebus_consumer *consumer =
        open_consumer_with(bus, SIDE_CHANNEL, CONSUMER_OPTIONS(.subscription = "named"));
    send_words(producer, "d");
    expect_words(consumer, "b c d");

    assert_ok(lanebus_channel_set(bus, SIDE_CHANNEL, SETTINGS(.priority = HIGH_LANE)));
    assert_int_equal(settings_of(bus, SIDE_CHANNEL).priority, HIGH_LANE);
    assert_ok(lanebus_send(producer, "e", 1));
    assert_int_equal(expect_text(consumer, "e").priority, HIGH_LANE);
    lanebus_consumer_close(&consumer);

    assert_ok(lanebus_unsubscribe(bus, SIDE_CHANNEL, "named"));
    struct lanebus_channel_stat stat = stat_of(bus, SIDE_CHANNEL);
    assert_int_equal(stat.subscription_count + stat.messages, 0);

    assert_ok(lanebus_channel_delete(bus, SIDE_CHANNEL));
    assert_result(lanebus_send(producer, "f", 1), -EIDRM);
    assert_false(channel_exists(bus, SIDE_CHANNEL));
}

static void make_history(struct lanebus *bus)
{
    assert_ok(lanebus_channel_create(bus, SIDE_CHANNEL, SETTINGS(.history = 2)));
    struct lanebus_producer *producer = open_producer(bus, SIDE_CHANNEL);
    send_words(producer, "a b c");
    lanebus_producer_close(&producer);
    assert_int_equal(stat_of(bus, SIDE_CHANNEL).producers, 0);
}

/* It leaves half way through the history, and the next consumer gets none. */
static void subscribe_for_history(struct lanebus *bus)
{
    const struct lanebus_consumer_options *named = CONSUMER_OPTIONS(.subscription = "named");
    struct lanebus_consumer *consumer = open_consumer_with(bus, SIDE_CHANNEL, named);
    assert_true(expect_text(consumer, "b").history);
    lanebus_consumer_close(&consumer);
    expect_nothing(open_consumer_with(bus, SIDE_CHANNEL, named));
}

static void use_dynamic_queue(struct lanebus *bus)
{
    struct lanebus_consumer *consumer =
        open_consumer_with(bus, SIDE_CHANNEL, CONSUMER_OPTIONS(.settings = QUEUE()));
    struct lanebus_producer *producer = open_producer(bus, SIDE_CHANNEL);
    send_words(producer, "a b");
    expect_words(consumer, "a b");
    lanebus_producer_close(&producer);
    lanebus_consumer_close(&consumer);
    wait_until(!channel_exists(bus, SIDE_CHANNEL));
}

static void be_detached(struct lanebus *bus)
{
    assert_ok(
        lanebus_channel_create(bus, SIDE_CHANNEL, SETTINGS(.confirm = 1, .ack_timeout_ms = 1)));
    struct lanebus_consumer *consumer =
        open_consumer_with(bus, SIDE_CHANNEL, CONSUMER_OPTIONS(.label = "late"));
    struct lanebus_producer *producer = open_producer(bus, SIDE_CHANNEL);
    send_words(producer, "a b");
    struct lanebus_message message = expect_text(consumer, "a");

    struct lanebus_failure failure;
    size_t count = 1;
    assert_result(lanebus_wait_acknowledged(producer, LANEBUS_FOREVER, &failure, &count), -ECOMM);
    assert_int_equal(count, 1);
    assert_string_equal(failure.label, "late");
    assert_int_equal(failure.cause, LANEBUS_FAILED_LATE);
    assert_text(&message, "a");
    assert_result(lanebus_receive(consumer, &message, 0), -ECONNABORTED);
}

static void outlive_daemon(struct lanebus *bus)
{
    struct taker worker = TAKER(bus);
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    commit_mixed(producer);
    bool has_job = taker_receive(&worker, 0);
    cue(restart_daemon);
    assert_int_equal(settings_of(bus, CHANNEL).kind, LANEBUS_QUEUE);
    if (has_job)
        taker_ack(&worker, &worker.last);
}

static void die_in_second_transaction(struct lanebus *bus, const char *point, void (*death)(void))
{
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    commit_mixed(producer);
    cue(peers_drain);
    stop_point_divert(point, death);
    commit_mixed(producer);
    fail_with("the actor did not die at %s", point);
}

static void die_before_preparing(struct lanebus *bus)
{
    die_in_second_transaction(bus, "transaction_ends_published", die);
}

static void die_prepared(void)
{
    book_expect_unreturned();
    die();
}

static void die_after_preparing(struct lanebus *bus)
{
    die_in_second_transaction(bus, "transaction_prepared", die_prepared);
}

static void die_before_linking(struct lanebus *bus)
{
    struct lanebus_producer *producer = open_producer(bus, CHANNEL);
    assert_ok(book_send(producer, mixed_parcel(0)));
    stop_point_divert("ring_block_assigned", die);
    for (;;)
        assert_ok(book_send(producer, mixed_parcel(0)));
}

const struct scene daemon_scenes[] = {
    { "manage", manage_channel, ACTOR | DAEMON, { .persist = LANEBUS_PERSIST_CONNECTIONS } },
    { "history", subscribe_for_history, DAEMON, .set_up = make_history },
    { "dynamic", use_dynamic_queue, DAEMON },
    { "detach", be_detached, DAEMON },
    { "succession", outlive_daemon, DAEMON, { .kind = LANEBUS_QUEUE } },
    { "undo", die_before_preparing, DAEMON },
    { "redo", die_after_preparing, DAEMON, .sleepers = 1 },
    { "relink", die_before_linking, DAEMON },
    { 0 },
};

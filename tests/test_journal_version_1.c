/* A state folder of format version 1 still opens. Run it from the top of the source tree. */
#include "tests/disk/files.h"
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <string.h>

#define STORED "tests/fixtures/journal-v1"

/* Once from the stored files, and once more from what the daemon has made of them. */
static void on_a_copy(struct fixture *f, void (*inspect)(struct lanebus *bus))
{
    for (int restarts = 0; restarts < 2; restarts++) {
        fixture_power_off(f);
        folder_clear(f->state);
        glob_t stored = files_matching(STORED, "*");
        check(stored.gl_pathc == 2, "%s has %zu files", STORED, stored.gl_pathc);
        for (size_t i = 0; i < stored.gl_pathc; i++) {
            struct bytes content = file_read(stored.gl_pathv[i]);
            file_write(path_in(f->state, basename(stored.gl_pathv[i])).text, content);
            free(content.data);
        }
        globfree(&stored);
        fixture_start_daemon(f);
        if (restarts) {
            fixture_stop_daemon(f);
            fixture_reboot(f);
        }
        inspect(f->bus);
    }
}

static void inspect_channels(struct lanebus *bus)
{
    struct lanebus_stat *stat;
    assert_ok(lanebus_stat(bus, NULL, &stat));
    assert_int_equal(stat->channel_count, 2);
    for (size_t i = 0; i < stat->channel_count; i++) {
        assert_true(stat->channels[i]->is_static);
        assert_false(stat->channels[i]->journal_was_damaged);
        assert_int_equal(stat->channels[i]->settings->persist, LANEBUS_PERSIST_ALL);
        assert_int_equal(stat->channels[i]->settings->max_bytes, MIB);
    }
    free(stat);

    struct lanebus_settings orders = settings_of(bus, "orders"), news = settings_of(bus, "news");
    assert_int_equal(orders.kind, LANEBUS_QUEUE);
    assert_int_equal(orders.when_full, LANEBUS_FULL_REJECT);
    assert_int_equal(orders.priority, 3);
    assert_int_equal(orders.max_messages, 100);
    assert_int_equal(orders.max_deliveries, 2);
    assert_int_equal(news.kind, LANEBUS_TOPIC);
    assert_int_equal(news.order, LANEBUS_ORDER_FIFO);
}

static void expect_properties(const struct lanebus_message *message)
{
    const void *key;
    size_t size;
    assert_property(message, "gift", "true");
    assert_property(message, "count", "-42");
    assert_property(message, "price", "2.5");
    assert_property(message, "type", "order");
    assert_ok(lanebus_property_bytes(message, "key", &key, &size));
    assert_int_equal(size, 3);
    assert_memory_equal(key, "\0\1\xff", size);
}

#define SENDER  UINT64_C(1798888729851593)
#define EARLIER INT64_C(1798888729850544157)
#define LATER   INT64_C(1798888729854544157)

/* The journal also has "done", which was acknowledged. The debit and the credit are
 * a transaction. */
static void inspect_queue(struct lanebus *bus)
{
    static const struct order {
        const char *text;
        uint64_t serial, sender;
        int64_t time_ns;
        int priority;
        uint32_t delivery;
    } orders[] = {
        { "high9", 1034, SENDER, LATER, 9, 1 },  { "credit7", 1037, SENDER, LATER, 7, 1 },
        { "again", 265, SENDER, EARLIER, 3, 2 }, { "described", 521, SENDER + 1, EARLIER, 3, 1 },
        { "plain", 777, SENDER, EARLIER, 3, 1 }, { "anonymous", 0, SENDER + 1, 0, 3, 1 },
        { "debit1", 1036, SENDER, LATER, 1, 1 }, { "low0", 1033, SENDER, LATER, 0, 1 },
    };
    struct lanebus_consumer *in = open_consumer(bus, "orders");
    for (const struct order *order = orders; order < orders + COUNT_OF(orders); order++) {
        struct lanebus_message message = expect_delivery(in, order->text, order->delivery);
        assert_int_equal(message.priority, order->priority);
        assert_int_equal(message.serial, order->serial);
        assert_int_equal(message.sender, order->sender);
        assert_int_equal(message.time_ns, order->time_ns);
        assert_int_equal(message.sender_pid, 12733);
        assert_int_equal(message.sender_uid, 0);
        assert_false(message.maybe_redelivered);
        if (strcmp(order->text, "described") == 0)
            expect_properties(&message);
        else
            assert_int_equal(message.properties_size, 0);
    }
    expect_nothing(in);

    in = open_consumer_with(bus, "orders", CONSUMER_OPTIONS(.browse = 1));
    struct lanebus_message parked = expect_text(in, "parked");
    assert_true(parked.parked);
    assert_int_equal(parked.deliveries, 2);
    expect_nothing(in);
}

static void inspect_topic(struct lanebus *bus)
{
    assert_int_equal(stat_of(bus, "news").subscription_count, 2);
    expect_words(open_consumer_with(bus, "news", CONSUMER_OPTIONS(.subscription = "audit")),
                 "first1 second8 third5");
    expect_words(open_consumer_with(bus, "news", CONSUMER_OPTIONS(.subscription = "mail")),
                 "third5");
}

static void the_channels_have_their_settings(void **state)
{
    on_a_copy(*state, inspect_channels);
}

static void the_queue_has_its_waiting_redelivered_and_parked_messages(void **state)
{
    on_a_copy(*state, inspect_queue);
}

static void each_subscription_resumes_where_it_stood(void **state)
{
    on_a_copy(*state, inspect_topic);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(the_channels_have_their_settings),
        BARE_TEST(the_queue_has_its_waiting_redelivered_and_parked_messages),
        BARE_TEST(each_subscription_resumes_where_it_stood),
    };
    return run_on_default_loop(tests);
}

#include "tests/support/client.h"

#include "tests/support/random.h"
#include "tests/support/wait.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct lanebus *connect_bus(void)
{
    struct lanebus *bus = NULL;
    assert_ok(lanebus_connect(NULL, &bus));
    return bus;
}

struct lanebus_producer *open_producer(struct lanebus *bus, const char *channel)
{
    struct lanebus_producer *producer = NULL;
    assert_ok(lanebus_producer_open(bus, channel, NULL, &producer));
    return producer;
}

struct lanebus_consumer *open_consumer(struct lanebus *bus, const char *channel)
{
    return open_consumer_with(bus, channel, NULL);
}

struct lanebus_consumer *open_consumer_with(struct lanebus *bus, const char *channel,
                                            const struct lanebus_consumer_options *options)
{
    struct lanebus_consumer *consumer = NULL;
    assert_ok(lanebus_consumer_open(bus, channel, options, &consumer));
    return consumer;
}

struct lanebus_consumer *open_named(struct lanebus *bus, const char *subscription)
{
    return open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.subscription = subscription));
}

void subscribe_and_leave(struct lanebus *bus, const char *subscription)
{
    struct lanebus_consumer *founder = open_named(bus, subscription);
    lanebus_consumer_close(&founder);
}

struct lanebus_set *open_set(struct lanebus *bus)
{
    struct lanebus_set *set = NULL;
    assert_ok(lanebus_set_open(bus, &set));
    return set;
}

struct lanebus_properties *new_properties(void)
{
    struct lanebus_properties *properties = NULL;
    assert_ok(lanebus_properties_new(&properties));
    return properties;
}

struct ends open_ends(struct lanebus *bus, const struct lanebus_settings *settings)
{
    assert_ok(lanebus_channel_create(bus, CHANNEL, settings));
    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    return (struct ends){ .out = open_producer(bus, CHANNEL), .in = in };
}

int send_text(struct lanebus_producer *producer, const char *text, const struct lanebus_qos *qos)
{
    return lanebus_send_with(producer, text, strlen(text), qos);
}

void send_words(struct lanebus_producer *producer, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        struct lanebus_qos qos = lanebus_producer_qos(producer);
        if (isdigit((unsigned char)words[length - 1]))
            qos.priority = words[length - 1] - '0';
        int result = lanebus_send_with(producer, words, length, &qos);
        check(result == 0, "sending \"%.*s\" returned %d; last error: %s", (int)length, words,
              result, lanebus_last_error());
        words += length + strspn(words + length, " ");
    }
}

void stage_words(struct lanebus_producer *producer, const char *words)
{
    assert_ok(lanebus_transaction_begin(producer));
    send_words(producer, words);
}

void assert_text_at(const struct lanebus_message *message, const char *text, const char *file,
                    int line)
{
    if (message->size != strlen(text) || memcmp(message->data, text, message->size) != 0)
        fail_at(file, line, "received \"%.*s\", not \"%s\"", (int)message->size,
                (const char *)message->data, text);
}

struct lanebus_message expect_text_at(struct lanebus_consumer *consumer, const char *text,
                                      const char *file, int line)
{
    struct lanebus_message message;
    check_result(lanebus_receive(consumer, &message, PATIENCE), 0, "receive", file, line);
    assert_text_at(&message, text, file, line);
    return message;
}

struct lanebus_message expect_delivery_at(struct lanebus_consumer *consumer, const char *text,
                                          uint32_t number, const char *file, int line)
{
    struct lanebus_message message = expect_text_at(consumer, text, file, line);
    if (message.receipt == 0)
        fail_at(file, line, "\"%s\" has no receipt", text);
    if (message.deliveries != number)
        fail_at(file, line, "this is delivery %u of \"%s\", not %u", message.deliveries, text,
                number);
    return message;
}

void expect_words_at(struct lanebus_consumer *consumer, const char *words, const char *file,
                     int line)
{
    char received[4096] = "";
    size_t length = 0;
    struct lanebus_message message;
    int result;
    while ((result = lanebus_receive(consumer, &message, 0)) == 0 && length < sizeof(received))
        length += (size_t)snprintf(received + length, sizeof(received) - length, "%s%.*s",
                                   length ? " " : "", message.size ? (int)message.size : INT_MAX,
                                   message.size ? (const char *)message.data : "(empty)");
    if (strcmp(received, words) != 0)
        fail_at(file, line, "received \"%s\", not \"%s\"", received, words);
    check_result(result, -EAGAIN, "the last receive", file, line);
}

void assert_property_at(const struct lanebus_message *message, const char *name, const char *text,
                        const char *file, int line)
{
    char found[512] = "";
    check_result(lanebus_property_string(message, name, found, sizeof(found)), (long)strlen(text),
                 name, file, line);
    if (strcmp(found, text) != 0)
        fail_at(file, line, "property \"%s\" is \"%s\", not \"%s\"", name, found, text);
}

int send_payload(struct lanebus_producer *producer, size_t size, uint64_t key)
{
    void *data = malloc(size + 1);
    assert_non_null(data);
    payload_fill(data, size, key);
    int result = lanebus_send(producer, data, size);
    free(data);
    return result;
}

struct lanebus_message expect_payload(struct lanebus_consumer *consumer, size_t size, uint64_t key)
{
    struct lanebus_message message;
    assert_ok(lanebus_receive(consumer, &message, PATIENCE));
    check(message.size == size, "received %zu bytes, not %zu", message.size, size);
    check(payload_matches(message.data, size, key), "a payload of %zu bytes differs", size);
    return message;
}

struct lanebus_channel_stat stat_of(struct lanebus *bus, const char *channel)
{
    struct lanebus_stat *stat = NULL;
    assert_ok(lanebus_stat(bus, channel, &stat));
    assert_int_equal(stat->channel_count, 1);
    struct lanebus_channel_stat copy = *stat->channels[0];
    copy.subscriptions = NULL;
    copy.settings = NULL;
    free(stat);
    return copy;
}

struct lanebus_subscription_stat subscription_named(struct lanebus *bus, const char *name)
{
    struct lanebus_stat *stat = NULL;
    struct lanebus_subscription_stat found = { 0 };
    size_t matches = 0;
    name = name ? name : "";
    assert_ok(lanebus_stat(bus, CHANNEL, &stat));
    for (size_t i = 0; i < stat->channels[0]->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &stat->channels[0]->subscriptions[i];
        if (subscription->is_shared && strcmp(subscription->name, name) == 0) {
            found = *subscription;
            matches++;
        }
    }
    free(stat);
    check(matches == 1, "%zu subscriptions are named \"%s\"", matches, name);
    found.consumers = NULL;
    return found;
}

struct membership {
    struct lanebus_subscription_stat subscription;
    struct lanebus_consumer_stat consumer;
};

static struct membership membership_labelled(struct lanebus *bus, const char *label)
{
    struct lanebus_stat *stat = NULL;
    struct membership found = { 0 };
    size_t matches = 0;
    assert_ok(lanebus_stat(bus, CHANNEL, &stat));
    for (size_t i = 0; i < stat->channels[0]->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &stat->channels[0]->subscriptions[i];
        for (size_t k = 0; k < subscription->consumer_count; k++) {
            if (strcmp(subscription->consumers[k].label, label) == 0) {
                found = (struct membership){ *subscription, subscription->consumers[k] };
                matches++;
            }
        }
    }
    free(stat);
    check(matches == 1, "%zu consumers are labelled \"%s\"", matches, label);
    found.subscription.consumers = NULL;
    return found;
}

struct lanebus_subscription_stat subscription_labelled(struct lanebus *bus, const char *label)
{
    return membership_labelled(bus, label).subscription;
}

struct lanebus_consumer_stat consumer_labelled(struct lanebus *bus, const char *label)
{
    return membership_labelled(bus, label).consumer;
}

struct lanebus_settings settings_of(struct lanebus *bus, const char *channel)
{
    struct lanebus_settings settings = { .size = sizeof(settings) };
    assert_ok(lanebus_channel_settings(bus, channel, &settings));
    return settings;
}

bool channel_exists(struct lanebus *bus, const char *channel)
{
    struct lanebus_settings settings = { .size = sizeof(settings) };
    int result = lanebus_channel_settings(bus, channel, &settings);
    if (result != -ENOENT)
        assert_ok(result);
    return result == 0;
}

size_t channel_count(struct lanebus *bus)
{
    struct lanebus_stat *stat = NULL;
    assert_ok(lanebus_stat(bus, NULL, &stat));
    size_t count = stat->channel_count;
    free(stat);
    return count;
}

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

struct lanebus_message expect_text_at(struct lanebus_consumer *consumer, const char *text,
                                      const char *file, int line)
{
    struct lanebus_message message;
    check_result(lanebus_receive(consumer, &message, PATIENCE), 0, "receive", file, line);
    if (message.size != strlen(text) || memcmp(message.data, text, message.size) != 0)
        fail_at(file, line, "received \"%.*s\", not \"%s\"", (int)message.size,
                (const char *)message.data, text);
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

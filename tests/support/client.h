/* Short forms of the library's calls, which fail the test instead of returning an error. */
#ifndef TESTS_SUPPORT_CLIENT_H
#define TESTS_SUPPORT_CLIENT_H

#include "tests/support/check.h"

#include <lanebus.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

#define SIZED(type, ...)      (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })
#define SETTINGS(...)         SIZED(lanebus_settings, __VA_ARGS__)
#define QUEUE(...)            SETTINGS(.kind = LANEBUS_QUEUE, __VA_ARGS__)
#define PERSISTENT(...)       SETTINGS(.persist = LANEBUS_PERSIST_ALL, __VA_ARGS__)
#define BUS_OPTIONS(...)      SIZED(lanebus_options, __VA_ARGS__)
#define PRODUCER_OPTIONS(...) SIZED(lanebus_producer_options, __VA_ARGS__)
#define CONSUMER_OPTIONS(...) SIZED(lanebus_consumer_options, __VA_ARGS__)
#define QOS(...)              (&(struct lanebus_qos){ __VA_ARGS__ })

struct lanebus *connect_bus(void);
struct lanebus_producer *open_producer(struct lanebus *bus, const char *channel);
struct lanebus_consumer *open_consumer(struct lanebus *bus, const char *channel);
struct lanebus_consumer *open_consumer_with(struct lanebus *bus, const char *channel,
                                            const struct lanebus_consumer_options *options);

struct lanebus_consumer *open_named(struct lanebus *bus, const char *subscription); /* of CHANNEL */
void subscribe_and_leave(struct lanebus *bus, const char *subscription);

struct lanebus_set *open_set(struct lanebus *bus);
struct lanebus_properties *new_properties(void);

/* The two ends of a static channel named CHANNEL. */
#define CHANNEL "events"
struct ends {
    struct lanebus_producer *out;
    struct lanebus_consumer *in;
};
struct ends open_ends(struct lanebus *bus, const struct lanebus_settings *settings);

/* Returns the send's result. `qos` may be NULL. */
int send_text(struct lanebus_producer *producer, const char *text, const struct lanebus_qos *qos);

/* Sends each word as a message. A last character that is a digit is also its priority. */
void send_words(struct lanebus_producer *producer, const char *words);

/* Begins a transaction and sends the words, as send_words() does. */
void stage_words(struct lanebus_producer *producer, const char *words);

/* Waits for the next message, which must be `text`, and returns it. */
#define expect_text(consumer, text) expect_text_at(consumer, text, __FILE__, __LINE__)

/* Also checks that it is this delivery of a message that has to be acknowledged. */
#define expect_delivery(consumer, text, number)                                                    \
    expect_delivery_at(consumer, text, number, __FILE__, __LINE__)

/* Takes all that waits, which must be these words and no more. */
#define expect_words(consumer, words) expect_words_at(consumer, words, __FILE__, __LINE__)
#define expect_nothing(consumer)      expect_words(consumer, "")

struct lanebus_message expect_text_at(struct lanebus_consumer *consumer, const char *text,
                                      const char *file, int line);
struct lanebus_message expect_delivery_at(struct lanebus_consumer *consumer, const char *text,
                                          uint32_t number, const char *file, int line);
void expect_words_at(struct lanebus_consumer *consumer, const char *words, const char *file,
                     int line);

/* Fails unless the message's payload is `text`. */
#define assert_text(message, text) assert_text_at(message, text, __FILE__, __LINE__)
void assert_text_at(const struct lanebus_message *message, const char *text, const char *file,
                    int line);

/* Fails unless the message's property reads as this string. */
#define assert_property(message, name, text)                                                       \
    assert_property_at(message, name, text, __FILE__, __LINE__)
void assert_property_at(const struct lanebus_message *message, const char *name, const char *text,
                        const char *file, int line);

/* As send_text() and expect_text(), for the bytes that payload_fill() makes of `size` and `key`. */
int send_payload(struct lanebus_producer *producer, size_t size, uint64_t key);
struct lanebus_message expect_payload(struct lanebus_consumer *consumer, size_t size, uint64_t key);

/* A copy without its pointers: `subscriptions` and `settings` are NULL. */
struct lanebus_channel_stat stat_of(struct lanebus *bus, const char *channel);

/* Parts of CHANNEL's stat, also without pointers. Each fails unless exactly one part matches.
 * A NULL `name` stands for a queue's subscription. */
struct lanebus_subscription_stat subscription_named(struct lanebus *bus, const char *name);
struct lanebus_subscription_stat subscription_labelled(struct lanebus *bus, const char *label);
struct lanebus_consumer_stat consumer_labelled(struct lanebus *bus, const char *label);

struct lanebus_settings settings_of(struct lanebus *bus, const char *channel);
bool channel_exists(struct lanebus *bus, const char *channel);
size_t channel_count(struct lanebus *bus);

#endif

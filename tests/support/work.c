#include "tests/support/work.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *subscription;

int work_run(const char *name, const struct CMUnitTest *tests, size_t count)
{
    char title[FIXTURE_PATH_SIZE];
    int on_a_queue = fixture_run(name, tests, count, false);
    snprintf(title, sizeof(title), "%s, on a named subscription", name);
    subscription = "pool";
    int on_a_subscription = fixture_run(title, tests, count, false);
    subscription = NULL;
    return on_a_queue != EXIT_SUCCESS ? on_a_queue : on_a_subscription;
}

const char *work_subscription(void)
{
    return subscription;
}

struct lanebus_producer *work_create(struct lanebus *bus, const struct lanebus_settings *settings)
{
    struct lanebus_settings stated = settings ? *settings : *SETTINGS();
    stated.kind = subscription ? LANEBUS_TOPIC : LANEBUS_QUEUE;
    assert_ok(lanebus_channel_create(bus, CHANNEL, &stated));
    if (subscription)
        subscribe_and_leave(bus, subscription);
    return open_producer(bus, CHANNEL);
}

struct lanebus_consumer *open_worker(struct lanebus *bus)
{
    return open_consumer_with(bus, CHANNEL,
                              CONSUMER_OPTIONS(.subscription = subscription, .manual_ack = 1));
}

struct lanebus_consumer *open_automatic_worker(struct lanebus *bus)
{
    return open_consumer_with(bus, CHANNEL, CONSUMER_OPTIONS(.subscription = subscription));
}

struct lanebus_consumer *open_browser(struct lanebus *bus)
{
    return open_consumer_with(bus, CHANNEL,
                              CONSUMER_OPTIONS(.subscription = subscription, .browse = 1));
}

struct lanebus_subscription_stat work_stat(struct lanebus *bus)
{
    return subscription_named(bus, subscription);
}

void expect_counts_at(struct lanebus *bus, struct lanebus_subscription_stat expected,
                      const char *file, int line)
{
    struct lanebus_subscription_stat found = work_stat(bus);
    if (found.backlog != expected.backlog || found.held != expected.held ||
        found.parked != expected.parked)
        fail_at(file, line,
                "backlog, held and parked are %" PRIu64 ", %" PRIu64 " and %" PRIu64
                ", not %" PRIu64 ", %" PRIu64 " and %" PRIu64,
                found.backlog, found.held, found.parked, expected.backlog, expected.held,
                expected.parked);
}

void settle_job_at(int (*settle)(struct lanebus_consumer *, const struct lanebus_message *),
                   struct lanebus_consumer *worker, const char *text, uint32_t number,
                   const char *file, int line)
{
    struct lanebus_message job = expect_delivery_at(worker, text, number, file, line);
    check_result(settle(worker, &job), 0, "settling the job", file, line);
}

uint64_t work_operate(int (*operation)(struct lanebus *, const char *, const char *, uint64_t *),
                      struct lanebus *bus)
{
    uint64_t count = UINT64_MAX;
    assert_ok(operation(bus, CHANNEL, subscription, &count));
    return count;
}

void save_progress(struct lanebus *bus)
{
    int64_t reserve = settings_of(bus, CHANNEL).reserve;
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.reserve = reserve + 1)));
}

void park_job(struct lanebus *bus, const char *text)
{
    uint64_t parked = work_stat(bus).parked;
    struct lanebus_consumer *worker = open_worker(bus);
    expect_text(worker, text);
    lanebus_consumer_close(&worker);
    wait_until(work_stat(bus).parked == parked + 1);
}

static uint64_t held_by_consumers(struct lanebus *bus)
{
    struct lanebus_stat *stat = NULL;
    uint64_t held = 0;
    assert_ok(lanebus_stat(bus, CHANNEL, &stat));
    for (size_t i = 0; i < stat->channels[0]->subscription_count; i++)
        held += stat->channels[0]->subscriptions[i].held;
    free(stat);
    return held;
}

struct lanebus_message hold_too_long(struct lanebus *bus, struct lanebus_consumer *consumer)
{
    struct lanebus_message message;
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.ack_timeout_ms = 5)));
    assert_ok(lanebus_receive(consumer, &message, PATIENCE));
    wait_until(held_by_consumers(bus) == 0);
    assert_ok(lanebus_channel_set(bus, CHANNEL, SETTINGS(.stated = LANEBUS_SET_ACK_TIMEOUT)));
    return message;
}

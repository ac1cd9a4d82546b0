/* Messages a second from one bus to another, beside those between two plain NATS clients of the
 * same server. Each sender keeps a bounded number on their way, since core NATS would drop more. */
#include "tests/bridge/world.h"

#include <sys/param.h>

#define TRIAL_NS (3 * SECOND / 2)

enum { SIZE_LARGEST = 16384, AHEAD_BYTES = 8 << 20, AHEAD_MESSAGES = 16384 };

static const char payload[SIZE_LARGEST];

struct trial {
    bool durable;
    int size;
    _Atomic int64_t received;
};

/* Returns once the receiver has all that was sent. */
static double measure(struct trial *trial, void (*send)(struct trial *, void *), void *sender)
{
    int64_t ahead = MIN(AHEAD_MESSAGES, AHEAD_BYTES / trial->size), sent = 0;
    int64_t start_ns = lanebus_now();
    while (lanebus_now() - start_ns < TRIAL_NS) {
        wait_until(sent - trial->received < ahead);
        for (int i = 0; i < 64; i++, sent++)
            send(trial, sender);
    }
    wait_until(trial->received >= sent);
    return (double)sent * SECOND / (double)(lanebus_now() - start_ns);
}

static void count_plain(natsConnection *connection, natsSubscription *subscription,
                        natsMsg *message, void *argument)
{
    (void)connection, (void)subscription;
    struct trial *trial = argument;
    if (trial->durable)
        natsMsg_Ack(message, NULL);
    natsMsg_Destroy(message);
    trial->received++;
}

static void send_plain(struct trial *trial, void *js)
{
    assert_nats(trial->durable
                    ? js_PublishAsync(js, "plain.jobs", payload, trial->size, NULL)
                    : natsConnection_Publish(client(), "plain.news", payload, trial->size));
}

static double plain_rate(struct trial *trial)
{
    natsConnection *receiver = NULL;
    natsSubscription *subscription = NULL;
    jsCtx *sending = NULL, *receiving = NULL;
    assert_nats(natsConnection_ConnectTo(&receiver, world.url));
    assert_nats(natsConnection_JetStream(&sending, client(), NULL));
    assert_nats(natsConnection_JetStream(&receiving, receiver, NULL));
    if (trial->durable) {
        jsStreamConfig stream = { .Name = "plain",
                                  .Subjects = (const char *[]){ "plain.jobs" },
                                  .SubjectsLen = 1,
                                  .Retention = js_WorkQueuePolicy };
        jsSubOptions options;
        jsSubOptions_Init(&options);
        options.ManualAck = true;
        options.Config.AckPolicy = js_AckExplicit;
        options.Config.MaxAckPending = AHEAD_MESSAGES;
        assert_nats(js_AddStream(NULL, sending, &stream, NULL, NULL));
        assert_nats(js_Subscribe(&subscription, receiving, "plain.jobs", count_plain, trial, NULL,
                                 &options, NULL));
    } else {
        assert_nats(
            natsConnection_Subscribe(&subscription, receiver, "plain.news", count_plain, trial));
    }
    assert_nats(natsConnection_Flush(receiver));
    double rate = measure(trial, send_plain, sending);
    natsSubscription_Destroy(subscription);
    jsCtx_Destroy(sending);
    jsCtx_Destroy(receiving);
    natsConnection_Destroy(receiver);
    return rate;
}

static int count_bridged(void *trial, struct lanebus_consumer *consumer,
                         const struct lanebus_message *message)
{
    (void)consumer;
    assert_non_null(message);
    ((struct trial *)trial)->received++;
    return 0;
}

static void send_bridged(struct trial *trial, void *producer)
{
    assert_ok(lanebus_send(producer, payload, (size_t)trial->size));
}

static double bridged_rate(struct trial *trial)
{
    create_on_both(trial->durable ? QUEUE(.persist = LANEBUS_PERSIST_ALL) : NULL);
    struct child *east = BRIDGE(EAST, 1, "--out", CHANNEL);
    struct child *west = BRIDGE(WEST, 1, "--in", CHANNEL);
    struct lanebus_consumer *in = open_consumer(bus_at(WEST), CHANNEL);
    struct lanebus_producer *out = open_producer(bus_at(EAST), CHANNEL);
    assert_ok(lanebus_producer_set_pipelined(out, true));
    assert_ok(lanebus_consumer_listen(in, count_bridged, trial));
    double rate = measure(trial, send_bridged, out);
    lanebus_consumer_close(&in);
    bridge_stop(east);
    bridge_stop(west);
    return rate;
}

static void compare(bool durable, int size)
{
    /* A callback of libnats may outlast its subscription. */
    static struct trial plain_trial;
    plain_trial = (struct trial){ durable, size };
    server_start("");
    double bridged = bridged_rate(&(struct trial){ durable, size });
    double plain = plain_rate(&plain_trial);
    print_message("%-9s %5d B: bridge %9.0f/s, plain clients %9.0f/s, ratio %.2f\n",
                  durable ? "JetStream" : "core", size, bridged, plain, bridged / plain);
}

#define CASE(name, durable, size)                                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        compare(durable, size);                                                                    \
    }
CASE(core_small, false, 64)
CASE(core_medium, false, 1024)
CASE(core_large, false, SIZE_LARGEST)
CASE(jetstream_small, true, 64)
CASE(jetstream_medium, true, 1024)
CASE(jetstream_large, true, SIZE_LARGEST)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(core_small),      WORLD_TEST(core_medium),      WORLD_TEST(core_large),
        WORLD_TEST(jetstream_small), WORLD_TEST(jetstream_medium), WORLD_TEST(jetstream_large),
    };
    return run_on_default_loop(tests);
}

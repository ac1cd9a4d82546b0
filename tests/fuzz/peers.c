#include "tests/fuzz/peers.h"

#include "tests/fuzz/rig.h"

#define PRODUCERS 3
#define CONSUMERS 6 /* enough for sender threads */
#define BATCH     8

/* Long enough to enter a wait. */
#define MOMENT_NS NS_PER_US

static struct peers {
    struct lanebus_producer *producers[PRODUCERS];
    struct lanebus_consumer *consumers[CONSUMERS];
    struct lanebus_message latest[CONSUMERS];
} peers;

static char payload[1 << 16];

/* Peels choices off a step's value. */
static uint64_t draw(struct step *step)
{
    uint64_t choice = step->value % 60;
    step->value /= 7;
    return choice;
}

static struct lanebus_settings live_settings(struct step *step)
{
    struct lanebus_settings settings = { .size = sizeof settings };
    settings.when_full = LANEBUS_FULL_BLOCK + (int64_t)draw(step) % LANEBUS_FULL_REJECT;
    settings.reserve = pick(int, draw(step), 0, 2);
    settings.history = pick(int, draw(step), 0, 0, 3, 100);
    settings.ack_timeout_ms = pick(int, draw(step), 0, 1000);
    settings.on_failure = pick(int, draw(step), LANEBUS_FAILURE_DETACH, LANEBUS_FAILURE_KEEP);
    settings.max_deliveries = pick(int, draw(step), 1, 2, 5);
    settings.dead_letter[0] = pick(char, draw(step), 0, 'd');
    return settings;
}

static struct lanebus_producer *producer_of(struct step step)
{
    struct lanebus_producer **producer = &peers.producers[step.who % PRODUCERS];
    struct lanebus_producer_options options = { .size = sizeof options,
                                                .if_missing = LANEBUS_MISSING_FAIL };
    if (!*producer && lanebus_producer_open(rig.bus, PEERS_CHANNEL, &options, producer) == 0) {
        lanebus_producer_set_timeout(*producer, MOMENT_NS);
        lanebus_producer_set_pipelined(*producer, true);
        lanebus_producer_set_hints(*producer, step.who & LANEBUS_HINT_NO_TIME);
    }
    return *producer;
}

static struct lanebus_consumer *consumer_of(struct step step)
{
    struct lanebus_consumer **consumer = &peers.consumers[step.who % CONSUMERS];
    struct lanebus_consumer_options options = pick(
        struct lanebus_consumer_options, step.flags, { 0 }, { 0 }, { .manual_ack = 1 },
        { .subscription = "shared" }, { .subscription = "shared", .manual_ack = 1 }, { .lossy = 1 },
        { .depth = 2 }, { .browse = 1 }, { .subscription = "shared", .browse = 1 });
    options.size = sizeof options;
    options.if_missing = LANEBUS_MISSING_FAIL;
    options.spin = LANEBUS_SPIN_NEVER;
    if (!*consumer)
        lanebus_consumer_open(rig.bus, PEERS_CHANNEL, &options, consumer);
    return *consumer;
}

void peers_arrive(struct step step)
{
    struct lanebus_settings settings = live_settings(&step);
    settings.order = LANEBUS_ORDER_PRIORITY + (int64_t)draw(&step) % LANEBUS_ORDER_ANY;
    settings.max_messages = pick(int, draw(&step), 4, 30, 1000);
    settings.max_bytes = pick(int, draw(&step), 4096, 1 << 16, 1 << 18);
    settings.realtime = pick(int, draw(&step), 0, 0, 1);
    settings.kind = pick(int, draw(&step), LANEBUS_TOPIC, LANEBUS_QUEUE);
    settings.confirm = pick(int, draw(&step), 0, 1);
    settings.persist = pick(int, draw(&step), LANEBUS_PERSIST_NONE, LANEBUS_PERSIST_ALL, 0);
    settings.max_producers = PRODUCERS;
    settings.max_consumers = CONSUMERS;
    peers = (struct peers){ 0 };
    if (settings.persist)
        require(lanebus_channel_create(rig.bus, PEERS_CHANNEL, &settings) == 0);
    struct lanebus_producer_options options = { .size = sizeof options, .settings = &settings };
    struct lanebus_producer *founder;
    require(lanebus_producer_open(rig.bus, PEERS_CHANNEL, &options, &founder) == 0);
    consumer_of(step);
    lanebus_producer_close(&founder);
    rig_turn();
}

static size_t size_of(struct step step)
{
    return step.amount % pick(size_t, step.how, 20, 200, 1000, 5000, sizeof payload);
}

static struct lanebus_qos qos_of(struct step *step)
{
    static struct lanebus_properties *properties;
    if (!properties) {
        require(lanebus_properties_new(&properties) == 0);
        lanebus_properties_set_string(properties, "type", "reading");
        lanebus_properties_set_int(properties, "count", 7);
    }
    struct lanebus_qos qos = { .priority = pick(int, draw(step), 4, 4, 4, 9, 0, step->who % 10) };
    qos.delivery_mode = pick(int, draw(step), 0, 0, LANEBUS_TRANSIENT);
    qos.ttl_ms = pick(int, draw(step), 0, 0, 0, 1000);
    qos.properties = pick(void *, draw(step), NULL, NULL, NULL, properties);
    return qos;
}

void peers_send(struct step step)
{
    struct lanebus_producer *producer = producer_of(step);
    struct lanebus_qos qos = qos_of(&step);
    for (int left = pick(int, step.flags, 1, 1, 3, 40); producer && left > 0; left--)
        if (lanebus_send_with(producer, payload, size_of(step), &qos) < 0)
            break;
}

/* Either opens a reservation, which later steps find open, or ends one. */
void peers_reserve(struct step step)
{
    struct lanebus_producer *producer = producer_of(step);
    struct lanebus_qos qos = qos_of(&step);
    void *data;
    int r = producer ? lanebus_reserve(producer, size_of(step), &qos, &data) : -ENOENT;
    if (r == 0)
        memset(data, 0, size_of(step));
    if ((r == -EBUSY || (r == 0 && step.flags % 4)) &&
        (step.flags % 5 == 0 || lanebus_commit(producer, size_of(step) >> draw(&step) % 3) < 0))
        lanebus_abort(producer);
}

void peers_transact(struct step step)
{
    struct lanebus_producer *producer = producer_of(step);
    if (!producer || lanebus_transaction_begin(producer) < 0)
        return;
    for (int left = step.flags % 6; left >= 0; left--) {
        struct lanebus_qos qos = qos_of(&step);
        lanebus_send_with(producer, payload, size_of(step), &qos);
    }
    if (lanebus_transaction_commit(producer) == -ENOBUFS)
        lanebus_transaction_rollback(producer);
}

void peers_await(struct step step)
{
    struct lanebus_producer *producer = producer_of(step);
    struct lanebus_failure failures[4];
    size_t count = COUNT_OF(failures);
    if (!producer)
        return;
    lanebus_flush(producer, 0);
    lanebus_producer_wait_consumers(producer, 1, 0);
    lanebus_wait_acknowledged(producer, 0, failures, &count);
    for (size_t i = 0; i < count; i++)
        require(memchr(failures[i].label, '\0', sizeof failures[i].label));
}

void peers_close_producer(struct step step)
{
    lanebus_producer_close(&peers.producers[step.who % PRODUCERS]);
    rig_turn();
}

void peers_receive(struct step step)
{
    struct lanebus_consumer *consumer = consumer_of(step);
    struct lanebus_message messages[BATCH];
    for (int left = pick(int, step.how, 1, 1, 3, 40); consumer && left > 0; left--) {
        int count = lanebus_receive_batch(consumer, messages, step.amount % 2 ? 1 : BATCH,
                                          step.value % 8 ? 0 : MOMENT_NS);
        for (int i = 0; i < count; i++)
            rig_check_message(&messages[i]);
        if (count == -EBADMSG && step.value % 3) /* it can do no more, and makes way for another */
            peers_close_consumer(step);
        if (count < 0)
            break;
        peers.latest[step.who % CONSUMERS] = messages[0];
    }
}

void peers_settle(struct step step)
{
    peers_receive(step);
    struct lanebus_consumer *consumer = peers.consumers[step.who % CONSUMERS];
    const struct lanebus_message *message = &peers.latest[step.who % CONSUMERS];
    if (!consumer)
        return;
    switch (draw(&step) % 5) {
    case 0:
        lanebus_ack(consumer, message);
        break;
    case 1:
        lanebus_ack_all(consumer);
        break;
    case 2:
        lanebus_extend(consumer, message, 5 * NS_PER_S);
        break;
    default:
        lanebus_give_back(consumer, message);
        rig_turn();
    }
    lanebus_consumer_missed(consumer);
}

void peers_poll(struct step step)
{
    if (step.how % 2 && producer_of(step))
        lanebus_producer_fd(producer_of(step));
    else if (consumer_of(step))
        lanebus_consumer_fd(consumer_of(step));
}

void peers_close_consumer(struct step step)
{
    lanebus_consumer_close(&peers.consumers[step.who % CONSUMERS]);
    rig_turn();
}

void peers_change_settings(struct step step)
{
    struct lanebus_settings settings = live_settings(&step);
    lanebus_channel_set(rig.bus, PEERS_CHANNEL, &settings);
}

void peers_operate(struct step step)
{
    const char *subscription = pick(char *, step.flags, NULL, "shared");
    if (step.how == 0)
        lanebus_channel_delete(rig.bus, PEERS_CHANNEL);
    else if (step.how % 4 == 0)
        lanebus_unsubscribe(rig.bus, PEERS_CHANNEL, "shared");
    else
        pick(__typeof__(&lanebus_purge), step.how, lanebus_purge, lanebus_purge_parked,
             lanebus_retry)(rig.bus, PEERS_CHANNEL, subscription, NULL);
}

/* A damaged channel is still listed. */
void peers_stat(struct step step)
{
    (void)step;
    struct lanebus_stat *stat;
    require(lanebus_stat(rig.bus, NULL, &stat) == 0);
    free(stat);
}

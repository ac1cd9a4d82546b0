/* perf/transports/lanebus.c: lanebus through its public calls, on a private bus. Every setting is
 * the default unless the shape asks for another. */
#include <err.h>
#include <errno.h>
#include <lanebus.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/param.h>

#include "perf/clock.h"
#include "perf/memory.h"
#include "perf/service.h"
#include "perf/transport.h"

/* From this size on a payload is written in place; a smaller one is written and then sent. */
#define IN_PLACE_FROM 256

#define BATCH_LENGTH 64

_Static_assert(LANEBUS_LANES <= PAYLOAD_SOURCES, "order is checked within each lane");

struct sender {
    struct shape shape;
    struct lanebus_producer *producer;
    struct lanebus_qos qos;
    unsigned char *payloads; /* the memory behind `batch` */
    struct iovec batch[BATCH_LENGTH];
};

struct receiver {
    struct link link;
    struct lanebus_consumer *consumer;
    int64_t timeout_ns;
};

static struct lanebus *bus;

/* A send that stored nothing is a failure here too. */
static void check(int result, const char *call)
{
    if (__builtin_expect(result != 0, 0))
        errx(EXIT_FAILURE, "lanebus: %s returned %d: %s", call, result, lanebus_last_error());
}

static pid_t start(const char *directory, const struct shape *shape)
{
    (void)shape;
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        warn("cannot find this program's folder");
        return -1;
    }
    char *program = format("%s/lanebusd", dirname(self));
    char *state = format("LANEBUS_STATE_DIR=%s/state", directory);
    pid_t daemon = service_start(directory, (char *[]){ program, "--dir", (char *)directory, NULL },
                                 (char *[]){ state, NULL });
    free(state);
    free(program);
    free(self);
    return daemon;
}

static void attach(const char *directory)
{
    struct lanebus_options options = {
        .size = sizeof options,
        .directory = directory,
        .wait_ns = 10 * SECOND,
    };
    check(lanebus_connect(&options, &bus), "connect");
}

static void detach(void)
{
    lanebus_close(&bus);
}

static struct lanebus_settings settings_for(const struct shape *shape)
{
    return (struct lanebus_settings){
        .size = sizeof(struct lanebus_settings),
        .order = shape->any_order ? LANEBUS_ORDER_ANY : 0,
        .when_full = shape->overflow ? LANEBUS_FULL_OLDEST : 0,
    };
}

/* Its payloads bear no valid stamp, so the run fails if an urgent message does not pass them. */
static void store_backlog(struct sender *sender)
{
    for (unsigned i = 0; i < sender->shape.backlog; i++) {
        memset(sender->payloads, 0xff, sender->shape.size);
        check(lanebus_send(sender->producer, sender->payloads, sender->shape.size), "send");
    }
}

static struct sender *open_sender(const struct link *link)
{
    const struct shape *shape = &link->shape;
    struct lanebus_settings settings = settings_for(shape);
    struct lanebus_producer_options options = { .size = sizeof options, .settings = &settings };
    struct sender *sender = allocate(sizeof *sender);
    sender->shape = *shape;
    check(lanebus_producer_open(bus, link->name, &options, &sender->producer), "producer_open");
    sender->qos = lanebus_producer_qos(sender->producer);

    size_t stride = round_up(shape->size, CACHE_LINE), length = shape->batch ? BATCH_LENGTH : 1;
    sender->payloads = allocate(length * stride);
    for (size_t i = 0; i < length; i++)
        sender->batch[i] = (struct iovec){ sender->payloads + i * stride, shape->size };

    store_backlog(sender);
    if (shape->urgent)
        check(lanebus_producer_set_priority(sender->producer, LANEBUS_PRIORITY_MAX), "priority");
    return sender;
}

static void send_copies(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payloads);
        check(lanebus_send(sender->producer, sender->payloads, tally->size), "send");
    }
}

static void send_in_place(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        void *data;
        check(lanebus_reserve(sender->producer, tally->size, NULL, &data), "reserve");
        payload_write(tally, data);
        check(lanebus_commit(sender->producer, tally->size), "commit");
    }
}

static void send_batches(struct sender *sender, struct tally *tally, size_t count)
{
    while (count > 0) {
        size_t length = MIN(count, BATCH_LENGTH), stored;
        for (size_t i = 0; i < length; i++)
            payload_write(tally, sender->batch[i].iov_base);
        check(lanebus_send_batch(sender->producer, sender->batch, length, NULL, &stored), "batch");
        count -= stored;
    }
}

static void send_on_all_lanes(struct sender *sender, struct tally *tally, size_t count)
{
    struct lanebus_qos *qos = &sender->qos;
    for (; count > 0; count--) {
        qos->priority = qos->priority == LANEBUS_PRIORITY_MAX ? 0 : qos->priority + 1;
        payload_write_as(tally, (unsigned)qos->priority, sender->payloads);
        check(lanebus_send_with(sender->producer, sender->payloads, tally->size, qos), "send_with");
    }
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    if (sender->shape.batch)
        send_batches(sender, tally, count);
    else if (sender->shape.all_lanes)
        send_on_all_lanes(sender, tally, count);
    else if (tally->size >= IN_PLACE_FROM)
        send_in_place(sender, tally, count);
    else
        send_copies(sender, tally, count);
}

static void close_sender(struct sender *sender)
{
    lanebus_producer_close(&sender->producer);
    free(sender->payloads);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct lanebus_settings settings = settings_for(&link->shape);
    struct lanebus_consumer_options options = { .size = sizeof options, .settings = &settings };
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->link = *link;
    receiver->timeout_ns = link->shape.waiting == WAIT_POLL ? 0 : LANEBUS_FOREVER;
    check(lanebus_consumer_open(bus, link->name, &options, &receiver->consumer), "consumer_open");
    return receiver;
}

static void receive_singly(struct receiver *receiver, struct tally *tally, size_t count)
{
    const bool may_miss = receiver->link.shape.overflow;
    for (; count > 0; count--) {
        struct lanebus_message message;
        int r;
        while ((r = lanebus_receive(receiver->consumer, &message, receiver->timeout_ns)) == -EAGAIN)
            link_idle(&receiver->link);
        check(r, "receive");
        if (may_miss)
            tally_skip(tally, message.missed);
        payload_read(tally, message.data, message.size);
    }
}

static void receive_batches(struct receiver *receiver, struct tally *tally, size_t count)
{
    struct lanebus_message messages[BATCH_LENGTH];
    while (count > 0) {
        int taken = lanebus_receive_batch(receiver->consumer, messages, MIN(count, BATCH_LENGTH),
                                          LANEBUS_FOREVER);
        check(MIN(taken, 0), "receive_batch");
        for (int i = 0; i < taken; i++, count--)
            payload_read(tally, messages[i].data, messages[i].size);
    }
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    if (receiver->link.shape.batch)
        receive_batches(receiver, tally, count);
    else
        receive_singly(receiver, tally, count);
}

static void close_receiver(struct receiver *receiver)
{
    lanebus_consumer_close(&receiver->consumer);
    free(receiver);
}

const struct transport lanebus_transport = {
    .start = start,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = detach,
};

#include "perf/lanebus/sender.h"

#include <errno.h>
#include <sys/param.h>

#include "perf/lanebus/bus.h"
#include "perf/lanebus/properties.h"
#include "perf/memory.h"

/* From this size on a payload is written in place; a smaller one is written and then sent. */
#define IN_PLACE_FROM 256

_Static_assert(LANEBUS_LANES <= PAYLOAD_SOURCES, "order is checked within each lane");

struct sender {
    struct link link;
    struct lanebus_producer *producer;
    struct lanebus_qos qos;
    struct lanebus_properties *properties; /* of `qos`, or NULL */
    unsigned char *payloads;               /* the memory behind `batch` */
    struct iovec batch[BATCH_LENGTH];
};

/* Its payloads bear no valid stamp, so the run fails if an urgent message does not pass them. */
static void store_backlog(struct sender *sender)
{
    for (unsigned i = 0; i < sender->link.shape.backlog; i++) {
        memset(sender->payloads, 0xff, sender->link.shape.size);
        bus_check(lanebus_send(sender->producer, sender->payloads, sender->link.shape.size),
                  "send");
    }
}

struct sender *bus_sender_open(const struct link *link)
{
    const struct shape *shape = &link->shape;
    struct sender *sender = allocate(sizeof *sender);
    sender->link = *link;
    sender->producer = bus_open_producer(shape, shape->unbound ? NULL : link->name);
    sender->qos = lanebus_producer_qos(sender->producer);
    if (shape->pipelined)
        bus_check(lanebus_producer_set_pipelined(sender->producer, true), "set_pipelined");
    if (shape->untimed)
        bus_check(lanebus_producer_set_hints(sender->producer, LANEBUS_HINT_NO_TIME), "set_hints");
    if (shape->properties)
        sender->qos.properties = sender->properties = properties_new();

    size_t stride = round_up(shape->size, CACHE_LINE), length = shape->batch ? BATCH_LENGTH : 1;
    sender->payloads = allocate(length * stride);
    for (size_t i = 0; i < length; i++)
        sender->batch[i] = (struct iovec){ sender->payloads + i * stride, shape->size };

    store_backlog(sender);
    if (shape->urgent)
        bus_check(lanebus_producer_set_priority(sender->producer, LANEBUS_PRIORITY_MAX),
                  "priority");
    return sender;
}

static void send_copies(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payloads);
        bus_check(lanebus_send(sender->producer, sender->payloads, tally->size), "send");
    }
}

static void send_in_place(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        void *data;
        bus_check(lanebus_reserve(sender->producer, tally->size, NULL, &data), "reserve");
        payload_write(tally, data);
        bus_check(lanebus_commit(sender->producer, tally->size), "commit");
    }
}

static void send_batches(struct sender *sender, struct tally *tally, size_t count)
{
    while (count > 0) {
        size_t length = MIN(count, BATCH_LENGTH), stored;
        for (size_t i = 0; i < length; i++)
            payload_write(tally, sender->batch[i].iov_base);
        bus_check(lanebus_send_batch(sender->producer, sender->batch, length, NULL, &stored),
                  "batch");
        count -= stored;
    }
}

static void send_on_all_lanes(struct sender *sender, struct tally *tally, size_t count)
{
    struct lanebus_qos *qos = &sender->qos;
    for (; count > 0; count--) {
        qos->priority = qos->priority == LANEBUS_PRIORITY_MAX ? 0 : qos->priority + 1;
        payload_write_as(tally, (unsigned)qos->priority, sender->payloads);
        bus_check(lanebus_send_with(sender->producer, sender->payloads, tally->size, qos),
                  "send_with");
    }
}

static void send_with_properties(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payloads);
        properties_write(sender->properties, sender->payloads);
        bus_check(lanebus_send_with(sender->producer, sender->payloads, tally->size, &sender->qos),
                  "send_with");
    }
}

static void send_unbound(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payloads);
        bus_check(
            lanebus_send_to(sender->producer, sender->link.name, sender->payloads, tally->size),
            "send_to");
    }
}

static void send_transactions(struct sender *sender, struct tally *tally, size_t count)
{
    while (count > 0) {
        size_t length = MIN(count, TRANSACTION_LENGTH);
        bus_check(lanebus_transaction_begin(sender->producer), "transaction_begin");
        send_copies(sender, tally, length);
        int r;
        /* A commit never waits for room. The pause is that of every transport that polls. */
        while ((r = lanebus_transaction_commit(sender->producer)) == -ENOBUFS)
            link_idle(&sender->link);
        bus_check(r, "transaction_commit");
        count -= length;
    }
}

void bus_sender_send(struct sender *sender, struct tally *tally, size_t count)
{
    if (sender->link.shape.batch)
        send_batches(sender, tally, count);
    else if (sender->link.shape.all_lanes)
        send_on_all_lanes(sender, tally, count);
    else if (sender->link.shape.properties)
        send_with_properties(sender, tally, count);
    else if (sender->link.shape.unbound)
        send_unbound(sender, tally, count);
    else if (sender->link.shape.transacted)
        send_transactions(sender, tally, count);
    else if (tally->size >= IN_PLACE_FROM)
        send_in_place(sender, tally, count);
    else
        send_copies(sender, tally, count);

    if (sender->link.shape.pipelined)
        bus_check(lanebus_flush(sender->producer, LANEBUS_FOREVER), "flush");
}

void bus_sender_close(struct sender *sender)
{
    if (sender->link.shape.confirm) /* the consumers have finished, so it need not wait */
        bus_check(lanebus_wait_acknowledged(sender->producer, 0, NULL, NULL), "wait_acknowledged");
    lanebus_properties_free(&sender->properties);
    lanebus_producer_close(&sender->producer);
    free(sender->payloads);
    free(sender);
}

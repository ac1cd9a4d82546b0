/* perf/lanebus/receiver.c: lanebus with a consumer that calls receive. */
#include <errno.h>
#include <sys/param.h>

#include "perf/lanebus/bus.h"
#include "perf/lanebus/properties.h"
#include "perf/lanebus/sender.h"
#include "perf/memory.h"

struct receiver {
    struct link link;
    struct lanebus_consumer *consumer;
    int64_t timeout_ns;
    int fd; /* only under WAIT_DESCRIPTOR */
};

static struct receiver *open_receiver(const struct link *link)
{
    enum waiting waiting = link->shape.waiting;
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->link = *link;
    receiver->timeout_ns = receive_may_block(waiting) ? LANEBUS_FOREVER : 0;
    receiver->consumer = bus_open_consumer(&link->shape, link->name, NULL);
    receiver->fd = -1;
    if (waiting == WAIT_DESCRIPTOR) {
        receiver->fd = lanebus_consumer_fd(receiver->consumer);
        bus_check(MIN(receiver->fd, 0), "consumer_fd");
    }
    return receiver;
}

typedef void reader(struct tally *tally, const struct lanebus_message *message);

static inline void read_next(struct tally *tally, const struct lanebus_message *message)
{
    payload_read(tally, message->data, message->size);
}

static inline void read_past_losses(struct tally *tally, const struct lanebus_message *message)
{
    tally_skip(tally, message->missed);
    read_next(tally, message);
}

static inline void read_with_properties(struct tally *tally, const struct lanebus_message *message)
{
    read_next(tally, message);
    properties_read(message);
}

static inline void read_job(struct tally *tally, const struct lanebus_message *message)
{
    payload_read_job(tally, message->data, message->size);
}

/* Both loops are inlined, so that no message pays for the choice of its reader. */
__attribute__((always_inline)) static inline void
receive_singly(struct receiver *receiver, struct tally *tally, size_t count, reader *read_message)
{
    for (; count > 0; count--) {
        struct lanebus_message message;
        int r;
        while ((r = lanebus_receive(receiver->consumer, &message, receiver->timeout_ns)) == -EAGAIN)
            link_await(&receiver->link, receiver->fd);
        bus_check(r, "receive");
        read_message(tally, &message);
    }
}

__attribute__((always_inline)) static inline void
receive_batches(struct receiver *receiver, struct tally *tally, size_t count, reader *read_message)
{
    struct lanebus_message messages[BATCH_LENGTH];
    while (count > 0) {
        int taken = lanebus_receive_batch(receiver->consumer, messages, MIN(count, BATCH_LENGTH),
                                          LANEBUS_FOREVER);
        bus_check(MIN(taken, 0), "receive_batch");
        for (int i = 0; i < taken; i++, count--)
            read_message(tally, &messages[i]);
    }
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    const struct shape *shape = &receiver->link.shape;
    if (shape->batch && shape->queue)
        receive_batches(receiver, tally, count, read_job);
    else if (shape->batch)
        receive_batches(receiver, tally, count, read_next);
    else if (shape->queue)
        receive_singly(receiver, tally, count, read_job);
    else if (shape->properties)
        receive_singly(receiver, tally, count, read_with_properties);
    else if (shape_loses_messages(shape))
        receive_singly(receiver, tally, count, read_past_losses);
    else
        receive_singly(receiver, tally, count, read_next);

    /* Each receive acknowledged the one before, and there may be none to follow the last. */
    if (shape->queue || shape->confirm)
        bus_check(lanebus_ack_all(receiver->consumer), "ack_all");
}

static void close_receiver(struct receiver *receiver)
{
    lanebus_consumer_close(&receiver->consumer);
    free(receiver);
}

const struct transport lanebus_transport = {
    .topologies = ANY_TOPOLOGY,
    .start = bus_start,
    .attach = bus_attach,
    .open_receiver = open_receiver,
    .open_sender = bus_sender_open,
    .send = bus_sender_send,
    .receive = receive_messages,
    .close_sender = bus_sender_close,
    .close_receiver = close_receiver,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};

/* perf/lanebus/request.c: lanebus through request and reply, for round trips alone. A send on the
 * first link is the whole request, so a receive on the link back only reads the reply. */
#include "perf/clock.h"
#include "perf/lanebus/bus.h"
#include "perf/memory.h"

/* Finite, as a real caller's is, so the request pays for its expiry. */
#define REQUEST_TIMEOUT (10 * SECOND)

struct sender {
    struct lanebus_producer *producer;
    bool replies;
    unsigned char *payload;
};

struct receiver {
    struct lanebus_consumer *consumer; /* NULL on the link back */
};

/* What this process got last, a request or a reply: it passes between its sender and receiver. */
static struct lanebus_message latest;

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->replies = link->number == LINK_BACK;
    sender->producer = bus_open_producer(&link->shape, sender->replies ? NULL : link->name);
    sender->payload = allocate(link->shape.size);
    return sender;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payload);
        if (sender->replies)
            bus_check(lanebus_reply(sender->producer, &latest, sender->payload, tally->size, NULL),
                      "reply");
        else
            bus_check(lanebus_request(sender->producer, sender->payload, tally->size, NULL, &latest,
                                      REQUEST_TIMEOUT),
                      "request");
    }
}

static void close_sender(struct sender *sender)
{
    lanebus_producer_close(&sender->producer);
    free(sender->payload);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    if (link->number == LINK_FORTH)
        receiver->consumer = bus_open_consumer(&link->shape, link->name, NULL);
    return receiver;
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        if (receiver->consumer)
            bus_check(lanebus_receive(receiver->consumer, &latest, LANEBUS_FOREVER), "receive");
        payload_read(tally, latest.data, latest.size);
    }
}

static void close_receiver(struct receiver *receiver)
{
    lanebus_consumer_close(&receiver->consumer);
    free(receiver);
}

const struct transport lanebus_request_transport = {
    .start = bus_start,
    .attach = bus_attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};

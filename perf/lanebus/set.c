/* perf/lanebus/set.c: lanebus over many channels, which the only producer takes in turn and the
 * consumer receives through one set. Of N channels, the i-th carries messages i, i + N and
 * so on. */
#include "perf/lanebus/bus.h"
#include "perf/memory.h"

struct sender {
    unsigned char *payload;
    unsigned channel_count, turn;
    struct lanebus_producer *producers[];
};

struct member {
    struct lanebus_consumer *consumer;
    uint64_t due; /* channels share no order, so each has its own next stamp */
};

struct receiver {
    struct lanebus_set *set;
    unsigned channel_count;
    struct member members[];
};

static char *channel_name(const struct link *link, unsigned index)
{
    return format("%s-%u", link->name, index);
}

static struct sender *open_sender(const struct link *link)
{
    unsigned count = link->shape.channels;
    struct sender *sender = allocate(sizeof *sender + count * sizeof(struct lanebus_producer *));
    sender->payload = allocate(link->shape.size);
    sender->channel_count = count;
    for (unsigned i = 0; i < count; i++) {
        char *name = channel_name(link, i);
        sender->producers[i] = bus_open_producer(&link->shape, name);
        /* A first send sets up memory, which for thousands would outlast the warm-up. */
        bus_check(lanebus_send(sender->producers[i], "", 0), "send");
        free(name);
    }
    return sender;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->payload);
        bus_check(lanebus_send(sender->producers[sender->turn], sender->payload, tally->size),
                  "send");
        if (++sender->turn == sender->channel_count)
            sender->turn = 0;
    }
}

static void close_sender(struct sender *sender)
{
    for (unsigned i = 0; i < sender->channel_count; i++)
        lanebus_producer_close(&sender->producers[i]);
    free(sender->payload);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    unsigned count = link->shape.channels;
    struct receiver *receiver = allocate(sizeof *receiver + count * sizeof(struct member));
    receiver->set = bus_open_set();
    receiver->channel_count = count;
    for (unsigned i = 0; i < count; i++) {
        struct member *member = &receiver->members[i];
        char *name = channel_name(link, i);
        member->consumer = bus_open_consumer(&link->shape, name, member);
        member->due = i;
        bus_check(lanebus_set_add(receiver->set, member->consumer), "set_add");
        free(name);
    }
    return receiver;
}

static void take_first_sends(struct receiver *receiver)
{
    struct lanebus_message message;
    for (unsigned i = 0; i < receiver->channel_count; i++)
        bus_check(lanebus_set_receive(receiver->set, &message, NULL, 0), "set_receive");
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct lanebus_message message;
        struct lanebus_consumer *from;
        bus_check(lanebus_set_receive(receiver->set, &message, &from, LANEBUS_FOREVER),
                  "set_receive");
        struct member *member = lanebus_consumer_context(from);
        stamp_expect(payload_scan(tally, message.data, message.size), member->due);
        member->due += receiver->channel_count;
    }
    tally_skip(tally, count);
}

static void close_receiver(struct receiver *receiver)
{
    lanebus_set_close(&receiver->set);
    for (unsigned i = 0; i < receiver->channel_count; i++)
        lanebus_consumer_close(&receiver->members[i].consumer);
    free(receiver);
}

const struct transport lanebus_set_transport = {
    .start = bus_start,
    .attach = bus_attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .accept_senders = take_first_sends,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = bus_detach,
    .remove_memory = bus_remove_memory,
};

/* perf/transports/zeromq.c: ZeroMQ over ipc://. PUSH and PULL for one consumer; for several, an
 * XPUB that blocks where it would drop. Receives always block: polling would starve its threads. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zmq.h>

#include "perf/memory.h"
#include "perf/transport.h"

#define QUEUE_BYTES  (1 << 20)
#define SOCKET_BYTES (4 << 20)

struct sender {
    void *socket;
};

struct receiver {
    void *socket;
    zmq_msg_t message;
};

static void *context;

static void check(bool succeeded, const char *call)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "ZeroMQ: %s: %s", call, zmq_strerror(errno));
}

static void attach(const char *directory)
{
    (void)directory;
    context = zmq_ctx_new();
    check(context != NULL, "context");
}

static void detach(void)
{
    zmq_ctx_term(context);
}

static void set_option(void *socket, int option, int value)
{
    check(zmq_setsockopt(socket, option, &value, sizeof value) == 0, "setsockopt");
}

static bool fans_out(const struct link *link)
{
    return link->shape.consumers > 1;
}

static void *new_socket(const struct link *link, int type)
{
    void *socket = zmq_socket(context, type);
    check(socket != NULL, "socket");
    int queue_length = (int)MAX(QUEUE_BYTES / link->shape.size, 16);
    set_option(socket, ZMQ_SNDHWM, queue_length);
    set_option(socket, ZMQ_RCVHWM, queue_length);
    set_option(socket, ZMQ_SNDBUF, SOCKET_BYTES);
    set_option(socket, ZMQ_LINGER, 0);
    /* Subscribers connect before the publisher binds: soon again, but not hundreds at once. */
    set_option(socket, ZMQ_RECONNECT_IVL, 1 + (int)link->shape.consumers / 10);
    set_option(socket, ZMQ_BACKLOG, MAX_CONSUMERS);
    return socket;
}

static void join(void *socket, const struct link *link, bool binds)
{
    char *address = format("ipc://%s/%s", link->directory, link->name);
    check((binds ? zmq_bind : zmq_connect)(socket, address) == 0, address);
    free(address);
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->socket = new_socket(link, fans_out(link) ? ZMQ_XPUB : ZMQ_PUSH);
    if (!fans_out(link)) {
        join(sender->socket, link, false);
        return sender;
    }
    set_option(sender->socket, ZMQ_XPUB_NODROP, 1);
    set_option(sender->socket, ZMQ_XPUB_VERBOSE, 1);
    join(sender->socket, link, true);
    for (unsigned i = 0; i < link->shape.consumers; i++)
        check(zmq_recv(sender->socket, &(char){ 0 }, 1, 0) >= 0, "wait for a subscription");
    return sender;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        zmq_msg_t message;
        check(zmq_msg_init_size(&message, tally->size) == 0, "allocate");
        payload_write(tally, zmq_msg_data(&message));
        check(zmq_msg_send(&message, sender->socket, 0) >= 0, "send");
    }
}

static void close_sender(struct sender *sender)
{
    zmq_close(sender->socket);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->socket = new_socket(link, fans_out(link) ? ZMQ_SUB : ZMQ_PULL);
    if (fans_out(link))
        check(zmq_setsockopt(receiver->socket, ZMQ_SUBSCRIBE, "", 0) == 0, "subscribe");
    join(receiver->socket, link, !fans_out(link));
    zmq_msg_init(&receiver->message);
    return receiver;
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        int size = zmq_msg_recv(&receiver->message, receiver->socket, 0);
        check(size >= 0, "receive");
        payload_read(tally, zmq_msg_data(&receiver->message), (size_t)size);
    }
}

static void close_receiver(struct receiver *receiver)
{
    zmq_msg_close(&receiver->message);
    zmq_close(receiver->socket);
    free(receiver);
}

const struct transport zeromq_transport = {
    .topologies = FAN_IN | FAN_OUT,
    .attach = attach,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
    .detach = detach,
};

/* perf/transports/socket.c: a Unix stream socket between one producer and one consumer.
 * Each message is one send. A receive takes as many as wait, which a datagram socket cannot do. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "perf/memory.h"
#include "perf/transport.h"

#define READ_BYTES (256 << 10)

/* The kernel cuts it down to net.core.wmem_max. */
static const int send_buffer_bytes = 4 << 20;

struct sender {
    int fd;
    unsigned char *message;
};

struct receiver {
    struct link link;
    int fd;          /* listens until the sender is accepted */
    size_t capacity; /* in messages */
    unsigned char *messages;
};

static ssize_t check(ssize_t result, const char *call)
{
    if (result < 0)
        err(EXIT_FAILURE, "socket: %s", call);
    return result;
}

static int new_socket(const struct link *link, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    snprintf(address->sun_path, sizeof address->sun_path, "%s/%s", link->directory, link->name);
    return (int)check(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
}

static struct sender *open_sender(const struct link *link)
{
    struct sockaddr_un address;
    struct sender *sender = allocate(sizeof *sender);
    sender->message = allocate(link->shape.size);
    sender->fd = new_socket(link, &address);
    check(setsockopt(sender->fd, SOL_SOCKET, SO_SNDBUF, &send_buffer_bytes, sizeof(int)),
          "setsockopt");
    check(connect(sender->fd, (struct sockaddr *)&address, sizeof address), "connect");
    return sender;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->message);
        for (size_t sent = 0; sent < tally->size;)
            sent += check(
                send(sender->fd, sender->message + sent, tally->size - sent, MSG_NOSIGNAL), "send");
    }
}

static void close_sender(struct sender *sender)
{
    close(sender->fd);
    free(sender->message);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct sockaddr_un address;
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->link = *link;
    receiver->capacity = 1 + READ_BYTES / link->shape.size;
    receiver->messages = allocate(receiver->capacity * link->shape.size);
    receiver->fd = new_socket(link, &address);
    check(bind(receiver->fd, (struct sockaddr *)&address, sizeof address), "bind");
    check(listen(receiver->fd, 1), "listen");
    return receiver;
}

static void accept_senders(struct receiver *receiver)
{
    int listener = receiver->fd;
    receiver->fd = (int)check(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "accept");
    close(listener);
}

static size_t read_some(struct receiver *receiver, unsigned char *data, size_t size)
{
    int flags = receive_may_block(receiver->link.shape.waiting) ? 0 : MSG_DONTWAIT;
    ssize_t length;
    while ((length = recv(receiver->fd, data, size, flags)) < 0 && errno == EAGAIN)
        link_await(&receiver->link, receiver->fd);
    if (length == 0)
        errx(EXIT_FAILURE, "socket: the sender has gone");
    return check(length, "recv");
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    while (count > 0) {
        size_t room = MIN(count, receiver->capacity) * tally->size, filled = 0;
        do
            filled += read_some(receiver, receiver->messages + filled, room - filled);
        while (filled % tally->size != 0);

        for (size_t at = 0; at < filled; at += tally->size, count--)
            payload_read(tally, receiver->messages + at, tally->size);
    }
}

static void close_receiver(struct receiver *receiver)
{
    close(receiver->fd);
    free(receiver->messages);
    free(receiver);
}

const struct transport socket_transport = {
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .accept_senders = accept_senders,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
};

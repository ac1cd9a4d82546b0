/* Relays one channel to another from an epoll loop that blocks nowhere else, until SIGINT or
 * SIGTERM. While the target is full it stops reading, so the source's producers slow down too. */
#include <err.h>
#include <errno.h>
#include <lanebus.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

/* A busy channel must leave time for the loop's other descriptors. */
#define MESSAGES_PER_TURN 64

struct relay {
    struct lanebus_consumer *in;
    struct lanebus_producer *out;
    struct lanebus_message message; /* stays valid until the next receive */
    bool unsent;
};

static int must(int result)
{
    if (result < 0)
        errx(1, "%s", lanebus_last_error());
    return result;
}

/* Passes messages on, and returns the descriptor to wait for: of room, or of more messages. */
static int take_turn(struct relay *relay)
{
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        int r = relay->unsent ? 0 : lanebus_receive(relay->in, &relay->message, 0);
        if (r == -EAGAIN)
            break;
        must(r);

        struct lanebus_qos qos = lanebus_producer_qos(relay->out);
        qos.priority = relay->message.priority;
        r = lanebus_send_with(relay->out, relay->message.data, relay->message.size, &qos);
        relay->unsent = r == -EAGAIN;
        if (relay->unsent)
            return must(lanebus_producer_fd(relay->out));
        must(r);
        must(lanebus_ack(relay->in, &relay->message)); /* in case the source is a queue */
    }
    return must(lanebus_consumer_fd(relay->in));
}

static void watch(int epoll, int operation, int fd)
{
    struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
    if (epoll_ctl(epoll, operation, fd, &event) < 0)
        err(1, "epoll_ctl");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: epoll_loop SOURCE TARGET");

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    int signals = signalfd(-1, &endings, SFD_CLOEXEC);
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    watch(epoll, EPOLL_CTL_ADD, signals);

    struct lanebus *bus;
    struct relay relay = { 0 };
    must(lanebus_connect(NULL, &bus));
    must(lanebus_producer_open(bus, argv[2], NULL, &relay.out));
    must(lanebus_producer_set_timeout(relay.out, 0));
    must(lanebus_consumer_open(bus, argv[1], NULL, &relay.in));

    /* The bus's descriptors are only polled, never read: sends and receives keep them right. */
    int watched = must(lanebus_consumer_fd(relay.in));
    watch(epoll, EPOLL_CTL_ADD, watched);
    for (;;) {
        struct epoll_event event = { .data.fd = -1 };
        if (epoll_wait(epoll, &event, 1, -1) < 0 && errno != EINTR)
            err(1, "epoll_wait");
        if (event.data.fd == signals)
            break;
        int wanted = take_turn(&relay);
        if (wanted != watched) {
            watch(epoll, EPOLL_CTL_DEL, watched);
            watch(epoll, EPOLL_CTL_ADD, wanted);
            watched = wanted;
        }
    }
    lanebus_close(&bus);
}

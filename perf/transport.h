/* perf/transport.h: what the driver asks of each way to carry messages.
 * Send and receive take a count, so that the loop over messages is the adapter's own, with the
 * payload code inlined, and the driver's indirect call is paid once per burst.
 * All but start, clean_up and remove_memory run in a player's process, and end it on
 * any failure. */
#pragma once

#include <poll.h>
#include <sched.h>
#include <sys/types.h>

#include "perf/cpus.h"
#include "perf/payload.h"

enum link_number { LINK_FORTH = 1, LINK_BACK };

/* One direction of traffic, as one of its ends sees it. */
struct link {
    struct shape shape;
    const char *directory;   /* private to the run, on a tmpfs */
    const char *name;        /* the same at both ends */
    enum link_number number; /* for transports that take no name */
    unsigned index;          /* of this end, among the link's senders or receivers */
    bool crowded;            /* the run has more processes than CPUs */
};

/* Each adapter completes these types for itself. */
struct sender;
struct receiver;

/* The calls come in this order. Those marked optional may be NULL. */
struct transport {
    size_t max_size; /* of a message; 0 if no limit matters */
    unsigned topologies;

    /* Optional. Starts the transport's daemon, which the driver ends after the run. Returns its
     * pid, 0 if the host has no room for a private one, or -1. */
    pid_t (*start)(const char *directory, const struct shape *shape);
    /* Optional. Once in each process. */
    void (*attach)(const char *directory);
    struct receiver *(*open_receiver)(const struct link *link);
    /* After every receiver has opened. */
    struct sender *(*open_sender)(const struct link *link);
    /* Optional. After every sender has opened. */
    void (*accept_senders)(struct receiver *receiver);

    /* Each moves exactly `count` messages, and waits as long as that takes. */
    void (*send)(struct sender *sender, struct tally *tally, size_t count);
    void (*receive)(struct receiver *receiver, struct tally *tally, size_t count);

    void (*close_sender)(struct sender *sender);
    void (*close_receiver)(struct receiver *receiver);
    /* Optional. */
    void (*detach)(void);
    /* Optional. After a run that was cut short: removes what is left outside the directory.
     * `daemon` is 0 for a transport that has none. */
    void (*clean_up)(const char *directory, pid_t daemon);
    /* Optional. Once the daemon has ended: removes what it left in memory for a successor, as a
     * reboot would. Returns whether there was any. */
    bool (*remove_memory)(const char *directory);
};

/* Weak: the address of an adapter that was not built is NULL. */
extern const struct transport lanebus_transport, lanebus_callback_transport;
extern const struct transport lanebus_set_transport, lanebus_request_transport;
extern const struct transport lanebus_cpp_transport;
extern const struct transport ring_transport, socket_transport, mq_transport;
extern const struct transport synced_file_transport;
extern const struct transport pub_sub_transport, cat_transport;
extern const struct transport recording_transport, cat_file_transport;
extern const struct transport zeromq_transport __attribute__((weak));
extern const struct transport iceoryx_transport __attribute__((weak));
extern const struct transport redis_transport __attribute__((weak));
extern const struct transport aeron_transport __attribute__((weak));

/* Between two tries, for every transport that waits by polling. */
static inline void link_idle(const struct link *link)
{
    if (link->crowded) {
        sched_yield();
    } else if (link->shape.waiting == WAIT_BEST) {
        /* A stream flows faster if nobody pulls at the cache line that is being written. */
        for (int i = 0; i < 64; i++)
            cpu_relax();
    }
}

/* After a receive that found nothing, for a transport that has a descriptor. */
static inline void link_await(const struct link *link, int fd)
{
    if (link->shape.waiting == WAIT_DESCRIPTOR) {
        struct pollfd readable = { fd, POLLIN, 0 };
        poll(&readable, 1, -1);
    } else {
        link_idle(link);
    }
}

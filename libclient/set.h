/* Many consumers behind one descriptor. A consumer's own descriptor is a private set of one.
 *
 * Each member is filed under the priority of its next message, and has its doorbell armed for the
 * lanes that would outrank that. A datagram names the member, so a receive costs the same however
 * many there are. A small set reads its members' arm words instead, and saves the system call.
 * The descriptor is drained only in settle(), which rings it again if a message still waits. */
#pragma once

#include "libclient/consumer.h"
#include "libclient/poller.h"

TAILQ_HEAD(consumer_list, lanebus_consumer);

struct lanebus_set {
    struct resource resource;
    struct lanebus *bus;
    struct poller *poller;
    bool is_private, is_polled;
    size_t datagram_capacity; /* 0 while it is small */

    struct lanebus_consumer **members; /* by cookie */
    uint32_t count, capacity;
    struct consumer_list ready[LANES];
    struct lanebus_consumer *served; /* by the last receive, while it is a member */

    struct interrupter interrupter;
    struct listener *listener;
};

/* Brings a member's place, and the descriptor, up to date after a receive of its own. */
void set_after_receive(struct lanebus_consumer *consumer);

/* Takes a consumer that is closing out of its set, if it has one. */
void set_forget(struct lanebus_consumer *consumer);

/* The steps of set_watch.c. */
void set_review(struct lanebus_consumer *member);
void set_unfile(struct lanebus_consumer *member);
void set_settle(struct lanebus_set *set);

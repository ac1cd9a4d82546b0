/* Many consumers behind one descriptor. A consumer's own descriptor is a private set of one.
 *
 * Filing:   each member is filed under the priority of its next message, and has its doorbell armed
 *           for the lanes that would outrank that. A datagram names the member, so a receive costs
 *           the same however many there are. A small set reads its members' arm words instead.
 * Patience: a datagram costs as much as hundreds of looks. So a member that has run empty stays
 *           filed, and is looked at in its turn and before any lower one is served, until that
 *           has cost as much, or the set has to sleep.
 * Polling:  the descriptor is drained only where set_settle() follows, which rings it again if a
 *           message still waits. */
#pragma once

#include "libclient/consumer.h"
#include "libclient/poller.h"

TAILQ_HEAD(consumer_list, lanebus_consumer);

struct seat {
    struct lanebus_consumer *member;
    struct arm *arm;
};

struct lanebus_set {
    struct resource resource;
    struct lanebus *bus;
    struct poller *poller;
    bool is_private, is_polled;
    size_t datagram_capacity; /* 0 while it is small */

    struct seat *seats; /* by cookie */
    uint32_t count, capacity;
    struct consumer_list filed[LANES];
    uint32_t filed_priorities;       /* a bit for each list that is not empty */
    struct lanebus_consumer *served; /* by the last receive, while it is a member */

    struct waiter waiter; /* only for spinning */
    struct interrupter interrupter;
    struct listener *listener;
};

/* Brings a member's place, and the descriptor, up to date after a receive of its own. */
void set_after_receive(struct lanebus_consumer *consumer);

/* Takes a consumer that is closing out of its set, if it has one. */
void set_forget(struct lanebus_consumer *consumer);

/* The rest is set_watch.c's. */
void set_review(struct lanebus_consumer *member);
void set_unfile(struct lanebus_consumer *member);

/* After a member's turn. */
void set_move_to_back(struct lanebus_consumer *member);

/* Reviews the members whose doorbells have rung. */
void set_catch_up(struct lanebus_set *set);

/* The member whose turn it is, with a message or a failure; or NULL. */
struct lanebus_consumer *set_find_next(struct lanebus_set *set);

/* For a set in which nothing was found: arms all, and drains. Returns whether it is still empty. */
bool set_prepare_to_sleep(struct lanebus_set *set);

void set_settle(struct lanebus_set *set);

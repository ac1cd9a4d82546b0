/* A producer's handle. It is all zeros in a forked child, where no fast path accepts it. The writer
 * of an unbound producer is all zeros too. */
#pragma once

#include "libclient/attachment.h"
#include "libclient/pressure.h"
#include "libclient/wait.h"
#include "shm/confirmation.h"
#include "shm/writer.h"

/* A message that has its room and its space. */
struct reservation {
    struct draft draft; /* for the payload and the properties after it */
    size_t size;        /* of the payload alone */
    int64_t ttl_ms;
    uint64_t gate_value; /* the writer's, set aside so that any other send finds this */
    bool waits_for_disk;
    int verdict; /* of its admission */
};

struct lanebus_producer {
    struct lanebus_qos qos;  /* `own_qos` over the channel's, as of the writer's epoch */
    struct tail *usual_tail; /* plain_tail() of `qos` */
    unsigned plain_modes;    /* a bit for each delivery mode that needs no more than storing */
    struct writer writer;

    struct reservation reservation; /* its `tail` is NULL unless one is open */
    struct lanebus_qos own_qos;
    int64_t timeout_ns;
    struct pressure pressure;
    bool is_pipelined;
    struct staging *staging; /* from its first transaction on */
    bool in_transaction;
    struct waiter waiter;
    struct interrupter interrupter;
    struct confirmation confirmation;
    struct poller *room_poller;
    struct requester *requester;

    struct attachment *attachment; /* NULL if it is unbound */
    struct unbound *unbound;       /* NULL if it is bound */
};

/* Gives a new handle what does not depend on a channel. */
void producer_set_defaults(struct lanebus_producer *producer);

/* Each fails unless it is such a producer, and was not inherited by a fork. */
int producer_check_original(const struct lanebus_producer *producer);
int producer_check_bound(const struct lanebus_producer *producer);
int producer_check_unbound(const struct lanebus_producer *producer);

#define error_reserving() error_set(-EBUSY, "a reservation is open; commit or abort it first")

/* ---- qos.c ---- */

int producer_check_qos(const struct lanebus_producer *producer, const struct lanebus_qos *qos);

/* Copies `own`, with the channel's value for each that it leaves to the channel. */
void qos_resolve(struct lanebus_qos *resolved, const struct lanebus_qos *own,
                 struct lanebus_qos of_channel);

/* Call after the writer may have seen a new epoch, and after a change to `own_qos` or the hints. */
void producer_update_qos(struct lanebus_producer *producer);

/* writer_refresh(), and then that. */
void producer_refresh(struct lanebus_producer *producer, bool forced);

/* ---- durable.c ---- */

/* Fails if a persistent message should not even be stored. */
int durable_check(const struct lanebus_producer *producer);

/* Waits, as long as a send does, until the rings in a mask are on disk up to their tails. */
int durable_wait(struct lanebus_producer *producer, uint32_t lanes);

/* ---- transaction.c ---- */

/* In a transaction these two take the place of finding room and space, and of finishing. */
int staging_begin(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                  struct draft *draft);
void staging_finish(struct lanebus_producer *producer, const struct draft *draft, size_t size,
                    int64_t ttl_ms);

void staging_free(struct lanebus_producer *producer);

/* ---- room.c ---- */

/* Keeps the descriptor true after a send of that kind. */
void room_update(struct lanebus_producer *producer, unsigned lane, size_t size);

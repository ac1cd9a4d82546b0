/* A producer's handle. It is all zeros in a forked child, where no fast path accepts it. */
#pragma once

#include "libclient/attachment.h"
#include "libclient/wait.h"
#include "shm/writer.h"

#define QOS_NOT_SET (-1)

struct lanebus_producer {
    struct lanebus_qos qos; /* `own_qos` over the channel's, as of the writer's epoch */
    struct writer writer;

    struct lanebus_qos own_qos;
    int64_t timeout_ns;
    struct waiter waiter;

    struct reservation {
        struct draft draft;     /* its `tail` is NULL unless a reservation is open */
        struct position budget; /* set aside, which makes other sends take the slow path */
        bool is_discarded;
    } reservation;
    struct attachment *attachment;
};

/* Call after the writer may have seen a new epoch, and after a change to `own_qos`. */
void producer_update_qos(struct lanebus_producer *producer);

/* Whether the producer can start a send. */
int producer_check_ready(const struct lanebus_producer *producer);

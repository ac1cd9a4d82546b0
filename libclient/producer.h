/* A producer's handle. It is all zeros in a forked child, where no fast path accepts it. */
#pragma once

#include "libclient/attachment.h"
#include "libclient/wait.h"
#include "shm/writer.h"

#define QOS_NOT_SET (-1)

struct lanebus_producer {
    struct lanebus_qos qos;  /* `own_qos` over the channel's, as of the writer's epoch */
    struct tail *usual_tail; /* that of `qos`, unless a TTL or a hint rules out the shortest path */
    struct writer writer;

    struct lanebus_qos own_qos;
    int64_t timeout_ns;
    struct waiter waiter;

    struct reservation {
        struct draft draft; /* its `tail` is NULL unless a reservation is open */
        int64_t ttl_ms;
        uint64_t
            gate_value; /* the writer's, set aside so that any other send finds the reservation */
        int verdict;    /* of its admission */
    } reservation;
    struct attachment *attachment;
};

/* Call after the writer may have seen a new epoch, and after a change to `own_qos`. */
void producer_update_qos(struct lanebus_producer *producer);

/* The steps that every way to send shares. */
#pragma once

#include "libclient/producer.h"
#include "libclient/properties.h"

/* The ring for a QoS that is in range and asks for nothing more than its priority, else NULL. */
ALWAYS_INLINE struct tail *plain_tail(struct lanebus_producer *producer,
                                      const struct lanebus_qos *qos)
{
    if (!qos)
        return producer->usual_tail;
    return likely((unsigned)qos->priority < LANES) && likely(!qos->ttl_ms) &&
                   likely(!properties_footprint(qos->properties)) &&
                   likely((unsigned)qos->delivery_mode <= LANEBUS_PERSISTENT) &&
                   likely(producer->plain_modes >> qos->delivery_mode & 1)
               ? &producer->writer.tails[qos->priority]
               : NULL;
}

/* Finds room and space, waiting if that is the policy, and writes the properties. It returns
 * LANEBUS_UNHEARD or LANEBUS_DISCARDED at once, unless `is_reservation` leaves that to a commit. */
int sending_begin(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *given,
                  bool is_reservation, struct reservation *begun);

/* Sends the first `size` bytes of the payload, and waits for the disk if that is due. */
int sending_finish(struct lanebus_producer *producer, const struct reservation *begun, size_t size,
                   int64_t now);

/* Turns a record into what a consumer is given. */
#pragma once

#include "shm/walker.h"

/* The peeked message of a walker, whose blocks are pinned, as a first delivery with no losses. */
int message_from_record(const struct walker *walker, struct channel *channel,
                        struct lanebus_message *message);

/* The same for the message of a lease, which also sets `deliveries` and `parked`. */
int message_from_lease(const struct lease *lease, struct channel *channel, struct walker *walker,
                       struct lanebus_message *message);

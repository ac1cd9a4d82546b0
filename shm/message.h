/* Turns a record into what a consumer is given. */
#pragma once

#include <string.h>

#include "shm/walker.h"

/* How many of the bytes of a record's payload are the sender's data; negative if it is damaged. */
ALWAYS_INLINE int64_t message_data_size(uint64_t word, const char *payload,
                                        uint16_t *properties_size)
{
    int64_t size = (int64_t)record_size(word);
    *properties_size = 0;
    if (likely(!(word & RECORD_PROPERTIES)))
        return size;
    size -= sizeof *properties_size;
    if (size >= 0)
        memcpy(properties_size, payload + size, sizeof *properties_size);
    return size - *properties_size;
}

/* The peeked message of a walker, whose blocks are pinned, as a first delivery with no losses. */
int message_from_record(const struct walker *walker, struct channel *channel,
                        struct lanebus_message *message);

/* The same for the message of a lease, which also sets `deliveries` and `parked`. */
int message_from_lease(const struct lease *lease, struct channel *channel, struct walker *walker,
                       struct lanebus_message *message);

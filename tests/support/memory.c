#include "tests/support/memory.h"

#include "libclient/producer.h"

struct channel *memory_of(struct lanebus_producer *producer)
{
    return &producer->attachment->channel;
}

struct producer_slot *slot_of(struct lanebus_producer *producer)
{
    return &memory_of(producer)->slots[producer->attachment->slot];
}

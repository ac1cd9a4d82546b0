/* The shared memory of a live bus, for states that have to be built by hand. */
#ifndef TESTS_SUPPORT_MEMORY_H
#define TESTS_SUPPORT_MEMORY_H

#include "shm/channel.h"

/* The memory as this producer has it mapped: all of it is writable. */
struct channel *memory_of(struct lanebus_producer *producer);

/* The producer's own slot in it. */
struct producer_slot *slot_of(struct lanebus_producer *producer);

#endif

/* What must hold once the victim has finished or been cleaned up after, and the peers have left. */
#ifndef TESTS_STOPS_AFTERMATH_H
#define TESTS_STOPS_AFTERMATH_H

#include "tests/stops/scene.h"
#include "tests/support/fixture.h"

/* The side channel can be opened and used, whether or not it exists. Then it is deleted. */
void check_side_channel(struct lanebus *bus);

/* Every slot of CHANNEL serves a new client, and no block is held back. */
void check_slots_and_memory(struct lanebus *bus, const struct scene *scene);

/* Deletes CHANNEL, after which the bus has no files left. */
void check_nothing_is_left(const struct fixture *fixture);

#endif

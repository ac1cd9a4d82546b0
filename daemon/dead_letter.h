/* Moves parked messages to a channel's dead-letter channel, as a producer of that. */
#pragma once

#include "daemon/registry.h"

/* Goes on from `scan` to the lease `last`, or for a short while, and leaves `scan` where it ended.
 * Those that the channel does not take stay parked. Returns whether any moved. */
bool dead_letter_move_parked(struct registry *registry, struct hosted *from,
                             struct lease_scan *scan, uint32_t last);

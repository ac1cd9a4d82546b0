/* Moves parked messages to a channel's dead-letter channel, as a producer of that. */
#pragma once

#include "daemon/registry.h"

/* Those that it does not take stay parked. Returns whether any moved. */
bool dead_letter_move_parked(struct registry *registry, struct hosted *from);

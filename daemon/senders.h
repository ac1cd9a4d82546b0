/* A channel's sender threads: how many run, and which consumers each one wakes (shm/relay.h). */
#pragma once

#include "daemon/hosted.h"

/* Call after its consumers or its settings have changed. A thread that cannot be started only
 * leaves more consumers to the others, or to the producers. */
void senders_adjust(struct hosted *hosted);
void senders_stop(struct hosted *hosted);

uint32_t senders_count(const struct hosted *hosted);

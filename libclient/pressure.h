/* Holds a producer back, briefly, while its channel is nearly full.
 *
 * Each count of the channel pulls at the lines that consumers write, and gets a smaller budget than
 * the last. Behind a long backlog a producer loses nothing by letting room build up first, and the
 * consumers may need its CPU for that. */
#pragma once

#include "shm/admission.h"

struct pressure {
    int64_t pressed_at; /* when it last ran out of budget */
    uint32_t presses;   /* how often that has come in quick succession */
};

/* As of the latest census. */
bool pressure_is_high(const struct census *census);

/* For a producer that has run out of budget, and may wait for up to `timeout_ns`. */
void pressure_relieve(struct pressure *pressure, const struct census *census, int64_t timeout_ns);

/* How long to spin between two censuses. */
uint32_t pressure_pauses(const struct census *census);

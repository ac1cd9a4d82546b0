/* Shares out one consumer's few pins among the blocks of the messages that it is reading. */
#pragma once

#include "shm/lease.h"
#include "shm/merge.h"

struct pins {
    struct channel *channel;
    _Atomic uint32_t *units;
    uint32_t in_use; /* by the messages of this receive */
    uint32_t next;
    struct source *holders[PINS];
};

/* The floor has passed the message, and its block may be in use for something else. */
#define PINS_OVERTAKEN 1

/* Pins the peeked message of a ring. -EAGAIN: earlier messages of this receive need the pin. */
int pins_hold(struct pins *pins, struct source *source);

/* Until the next receive, leaves a ring's pin on the block that it has. */
static inline void pins_keep(struct pins *pins, const struct source *source)
{
    pins->in_use |= 1u << source->pin;
}

/* For a browser, at the start of a receive: pins the blocks of a lease. False if its word has
 * changed. */
bool pins_hold_leased(struct pins *pins, const struct lease *lease, uint64_t word);

/* Whether pins_release() has more to do than to forget. */
bool pins_hold_extra(const struct pins *pins);

/* Starts the next receive. A ring keeps its pin, which it will most likely need again. */
void pins_release(struct pins *pins);

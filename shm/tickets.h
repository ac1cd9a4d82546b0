/* Numbers messages: if one send returned before another began, it has the lower ticket.
 *
 * Runs: a producer takes a run of tickets from the shared counter, and uses it for as long as the
 *       counter still ends at that run: nobody can then hold a higher one. So a producer that sends
 *       alone, even for a moment, needs no locked instruction.
 * Gate: the counter also moves with the epoch, so that one look tells a send that nothing at all
 *       has changed. Under order=any the look is at the epoch itself. */
#pragma once

#include "shm/channel.h"

struct tickets {
    const _Atomic uint64_t *gate;
    uint64_t gate_value;  /* what it has while it is open */
    uint64_t next, limit; /* of those that the producer means to use */
    uint64_t run_end, run_length;
    struct channel_signals *signals;
};

void tickets_init(struct tickets *tickets, const struct channel *channel);

/* Makes `next` good, and opens the gate if the epoch is still the one that the producer knows. */
void tickets_renew(struct tickets *tickets, uint64_t epoch);

/* Under order=any a new run now and then keeps "oldest" roughly true. */
void tickets_note_tick(struct tickets *tickets);

/* Until the next tickets_renew(). */
ALWAYS_INLINE void tickets_close_gate(struct tickets *tickets)
{
    tickets->gate_value = outdated(tickets->gate);
}

/* Whether the channel is as the producer last saw it, and `next` is good. */
ALWAYS_INLINE bool tickets_gate_is(const struct tickets *tickets, uint64_t gate_value)
{
    return likely(load_relaxed(tickets->gate) == gate_value) &&
           likely(tickets->next != tickets->limit);
}

ALWAYS_INLINE bool tickets_gate_is_open(const struct tickets *tickets)
{
    return tickets_gate_is(tickets, tickets->gate_value);
}

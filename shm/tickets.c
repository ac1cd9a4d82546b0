#include "shm/tickets.h"

/* Runs grow while they are used up, so that producers that take turns waste few tickets. */
#define RUN_LENGTH_MIN 64
#define RUN_LENGTH_MAX 4096

void tickets_init(struct tickets *tickets, const struct channel *channel)
{
    struct channel_signals *signals = channel->signals;
    *tickets = (struct tickets){
        .gate = channel->geometry.order == LANEBUS_ORDER_ANY ? &signals->epoch : &signals->tickets,
        .run_length = RUN_LENGTH_MIN,
        .signals = signals,
    };
}

static bool is_ordered(const struct tickets *tickets)
{
    return tickets->gate == &tickets->signals->tickets;
}

static void take_run(struct tickets *tickets)
{
    tickets->run_length = tickets->next == tickets->run_end
                              ? MIN(2 * tickets->run_length, RUN_LENGTH_MAX)
                              : RUN_LENGTH_MIN;
    uint64_t first = atomic_fetch_add(&tickets->signals->tickets, tickets->run_length);
    STOP_POINT(tickets_taken);
    /* While producers take turns, a look at the counter would only fetch its line twice. */
    bool is_contended = is_ordered(tickets) && first != tickets->run_end;
    tickets->next = first + (first == 0); /* a serial of 0 means that there is none */
    tickets->run_end = first + tickets->run_length;
    tickets->limit = is_contended ? tickets->next + 1 : tickets->run_end;
}

void tickets_renew(struct tickets *tickets, uint64_t epoch)
{
    if (tickets->next == tickets->limit ||
        (is_ordered(tickets) && load_acquire(tickets->gate) != tickets->run_end))
        take_run(tickets);
    tickets->gate_value = is_ordered(tickets) ? tickets->run_end : epoch;
    /* The epoch moves before the counter, so if it has not moved by now, the gate will show it. */
    if (load_relaxed(&tickets->signals->epoch) != epoch)
        tickets_close_gate(tickets);
}

void tickets_note_tick(struct tickets *tickets)
{
    if (!is_ordered(tickets))
        tickets->limit = tickets->next;
}

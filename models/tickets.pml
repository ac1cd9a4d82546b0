/* Runs of tickets, and the epoch that rides on their counter.
 *
 * Mirrors: shm/tickets.[ch], with runs of one length; writer_is_plain(); admission_reload();
 *          channel_new_epoch(); check_ready() in libclient/sending.c.
 * Checks:  out_of_order: a send has a lower ticket than one that returned before it began.
 *          stale_epoch: a send acts on an older epoch than one that was announced, or that a peer
 *          acted on, before it began.
 * Broken:  KEEP_RUN uses a run without looking at the counter. NO_EPOCH_LOOK opens the gate
 *          whatever the epoch. NO_HELPING relies on the announcer to move the counter. */
#include "parts/check.pml"

#define PRODUCERS 2
#define SENDS     2 /* by each */
#define RUN       3
#define CLOSED    255

FAULT out_of_order, stale_epoch;

byte tickets = 1, epoch;
byte last_ticket, last_epoch; /* the highest that a later send must respect */

inline take_run() {
    d_step {
        ticket = tickets;
        ticket_limit = ticket + (ticket != run_end -> 1 : RUN);
        tickets = tickets + RUN;
        run_end = tickets
    }
}

#ifdef KEEP_RUN
#define run_is_good (ticket != ticket_limit)
#else
#define run_is_good (ticket != ticket_limit && tickets == run_end)
#endif

inline refresh() {
    if
    :: epoch == own_epoch
    :: atomic { epoch != own_epoch -> own_epoch = epoch };
#ifndef NO_HELPING
       tickets++;
#endif
       last_epoch = MAX(last_epoch, own_epoch) /* from here on it ignores older claims */
    fi
}

inline tickets_renew() {
    when(!run_is_good) take_run() fi;
#ifdef NO_EPOCH_LOOK
    gate_value = run_end
#else
    gate_value = (epoch == own_epoch -> run_end : CLOSED)
#endif
}

active [PRODUCERS] proctype producer() {
    byte ticket, ticket_limit, run_end, gate_value = CLOSED, own_epoch;
    byte sends, ticket_before, epoch_before;
    do
    :: d_step { sends < SENDS -> ticket_before = last_ticket; epoch_before = last_epoch };
       if
       :: tickets == gate_value && ticket != ticket_limit /* the plain path */
       :: refresh();
          tickets_renew();
          if
          :: ticket++; tickets_renew() /* a transaction's next message */
          :: skip
          fi
       fi;
       d_step {
           check(out_of_order, ticket > ticket_before);
           check(stale_epoch, own_epoch >= epoch_before);
           last_ticket = MAX(last_ticket, ticket);
           ticket++; sends++; ticket_before = 0; epoch_before = 0
       }
    od
}

active proctype announcer() {
    epoch++;
    d_step { tickets++; last_epoch = epoch }
}

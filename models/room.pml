/* A producer that waits for room: asleep, or with POLLED on its descriptor. Room is held by stored
 * messages and by a rival's transaction. The consumer may die, and the daemon then cleans up.
 *
 * Mirrors: admit() in libclient/sending.c; sleep_once() in libclient/wait.c; libclient/room.c;
 *          census_take(); reader_notify(); transaction_commit() and transaction_undo();
 *          subscription_leave(), as called by unsubscribe() in daemon/member.c.
 * Checks:  lost_wake_up: there is room, no peer is in the middle of a call, and the producer waits.
 * Broken:  SILENT_CLEAN_UP, SILENT_COMMIT and SILENT_UNDO do not ring. DRAIN_LAST empties the
 *          descriptor after arming and looking. */
#include "parts/check.pml"
#include "parts/doorbell.pml"
#include "parts/event.pml"

#define LIMIT 2

FAULT lost_wake_up;

Event direct;
byte committed = 1, tail = 1, cursor, claim;
bool holds = true, in_transaction;
bool is_dead, is_polling;
byte in_call; /* a bit for each process */

#define stored_before(end) (holds -> excess(end, cursor) : 0)
#define load               (stored_before(tail) + (in_transaction -> claim - tail : 0))

inline enter() { in_call = in_call | BIT(_pid) }
inline leave() { in_call = in_call & ~BIT(_pid) }

inline ring() {
#ifdef POLLED
    doorbell_ring_armed(ALL_LANES, seen, word)
#else
    event_wake(direct)
#endif
}

inline look() {
    was_open = in_transaction;
    end = tail;
    count = stored_before(end);
    d_step {
        has_room = count + (was_open && in_transaction -> claim - end : 0) < LIMIT;
        was_open = false; end = 0; count = 0
    }
}

active proctype consumer() provided (!is_dead) {
    byte seen, word;
    do
    :: d_step { cursor < committed -> cursor++; enter() };
       ring();
       leave()
    od
}

active proctype daemon() {
    byte seen, word;
    d_step { is_dead = true; in_call = in_call & ~BIT(0); enter() };
    holds = false;
#ifndef SILENT_CLEAN_UP
    ring();
#endif
    leave()
}

active proctype rival() {
    byte seen, word;
    d_step { claim = tail + LIMIT - load; in_transaction = true; enter() };
    if
    :: committed = claim;
       tail = claim;
       in_transaction = false;
#ifndef SILENT_COMMIT
       ring()
#endif
    :: in_transaction = false;
#ifndef SILENT_UNDO
       ring()
#endif
    fi;
    leave()
}

active proctype producer() {
    byte prepared, end, count;
    bool was_open, has_room;
#ifdef POLLED
    do
    :: look();
       when(!has_room)
#ifndef DRAIN_LAST
           poller_drain();
#endif
           doorbell_arm(ALL_LANES);
           look();
#ifdef DRAIN_LAST
           poller_drain()
#endif
       fi;
       atomic { when(has_room) poller_ring() fi; is_polling = true };
       d_step { readable && arm < 2 * ARMING -> is_polling = false }
    od
#else
    do
    :: event_prepare(direct, prepared);
       look();
       when(!has_room) event_sleep(direct, prepared, 1) fi
    od
#endif
}

active proctype monitor() {
    never_be(lost_wake_up, load < LIMIT && !in_call && (direct.queue || is_polling && !readable))
}

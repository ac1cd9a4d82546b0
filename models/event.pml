/* The event count.
 *
 * Mirrors: shm/event.c; bell_ring() in shm/bell.c; sleep_once() in libclient/wait.c.
 * Checks:  lost_wake_up: a thread sleeps though a send that it has not seen has returned. This is
 *          checked in every state, so also with the other waker halted at any step.
 * Broken:  CLEAR_THEN_WAKE takes two steps for FUTEX_WAKE_OP. NO_GENERATION keeps only the bit.
 *          NO_SECOND_LOOK sleeps straight after announcing. */
#include "parts/check.pml"
#include "parts/event.pml"

#define SENDS 2 /* by each waker */

FAULT lost_wake_up;

Event direct;
byte sent, returned; /* a bit for each message */
byte seen[2];

active [2] proctype sleeper() {
    byte prepared;
    do
#ifdef NO_SECOND_LOOK
    :: seen[_pid] = sent;
       event_prepare(direct, prepared);
#else
    :: atomic { seen[_pid] = 0; event_prepare(direct, prepared) };
       seen[_pid] = sent;
#endif
       event_sleep(direct, prepared, BIT(_pid))
    od
}

active [2] proctype waker() {
    byte message = BIT(_pid % 2);
    do
    :: atomic { message < BIT(2 * SENDS) -> sent = sent | message };
       event_wake(direct);
       d_step { returned = returned | message; message = message << 2 }
    od
}

#define oversleeps(s) ((direct.queue & BIT(s)) && (returned & ~seen[s]))

active proctype monitor() {
    never_be(lost_wake_up, oversleeps(0) || oversleeps(1))
}

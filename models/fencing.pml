/* Wakers that leave their fence out. A waker's commit waits in a store buffer, which drains at any
 * later step, at its own fence, or at a sleeper's membarrier.
 *
 * Mirrors: shm/fencing.c; bell_notify() and bell_notify_fenced() in shm/bell.[ch]; sleep_once() in
 *          libclient/wait.c.
 * Checks:  lost_wake_up: a thread sleeps though a send that it has not seen has returned, with any
 *          other thread halted at any step.
 * Broken:  NO_FENCE and NO_MEMBARRIER leave those out. NO_RESTORING goes straight to FENCED, so a
 *          second sleeper relies on the first. NO_LAST_LOOK confirms a proposal without looking. */
#include "parts/check.pml"
#include "parts/event.pml"

#define FENCED    0
#define PENDING   1
#define UNFENCED  2
#define RESTORING 3

#define state_of(word)    ((word) & 3)
#define next(word, state) (((word) + 4) & ~3 | state)

#define FIRST_WAKER  5 /* its messages, a bit for each */
#define SECOND_WAKER 2

FAULT lost_wake_up;

Event direct;
byte fencing;
byte buffered, sent, returned;
byte seen[2];

inline drain(messages) {
    d_step { sent = sent | buffered & messages; buffered = buffered & ~messages }
}

inline change_state(word, state) {
    d_step { when(fencing == word) fencing = next(word, state) fi; word = 0 }
}

inline fencing_restore(word) {
    do
    :: atomic { state_of(fencing) == FENCED -> break }
    :: atomic { state_of(fencing) == PENDING -> word = fencing };
       change_state(word, FENCED)
    :: atomic { state_of(fencing) == UNFENCED -> word = fencing };
#ifdef NO_RESTORING
       change_state(word, FENCED);
       drain(255)
#else
       change_state(word, RESTORING)
#endif
    :: atomic { state_of(fencing) == RESTORING -> word = fencing };
#ifndef NO_MEMBARRIER
       drain(255);
#endif
       change_state(word, FENCED);
       break
    od
}

inline propose_and_confirm(word) {
    word = fencing;
    if
    :: atomic { fencing == word && state_of(word) <= PENDING ->
           word = next(word, PENDING);
           fencing = word
       };
#ifdef NO_LAST_LOOK
       change_state(word, UNFENCED)
#else
       when(!has_sleeper(direct)) change_state(word, UNFENCED) fi
#endif
    :: fencing != word || state_of(word) > PENDING
    fi
}

active [2] proctype sleeper() {
    byte prepared, word;
    event_prepare(direct, prepared);
    fencing_restore(word);
    seen[_pid] = sent;
    atomic { event_sleep(direct, prepared, BIT(_pid)); seen[_pid] = 0 }
}

active [2] proctype waker() {
    byte own = (_pid % 2 -> SECOND_WAKER : FIRST_WAKER), message = BIT(_pid % 2), word;
    do
    :: atomic { own & message -> buffered = buffered | message };
       when(state_of(fencing) != UNFENCED)
#ifndef NO_FENCE
           drain(own);
#endif
           if
           :: event_wake(direct)
           :: !has_sleeper(direct) -> propose_and_confirm(word) /* a quiet run ends */
           fi
       fi;
       d_step { returned = returned | message; message = message << 2; word = 0 }
    od
}

active proctype memory() {
    do
    :: atomic { buffered & FIRST_WAKER -> drain(FIRST_WAKER) }
    :: atomic { buffered & SECOND_WAKER -> drain(SECOND_WAKER) }
    od
}

#define oversleeps(s) ((direct.queue & BIT(s)) && (returned & ~seen[s]))

active proctype monitor() {
    never_be(lost_wake_up, oversleeps(0) || oversleeps(1))
}

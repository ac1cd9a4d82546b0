/* A consumer's descriptor, in a set. Other members' messages may keep the set busy at any time, so
 * this one may stay filed while it is empty, until its patience ends at any look.
 *
 * Mirrors: shm/doorbell.c; libclient/poller.c; libclient/set_watch.c; try_to_take() in
 *          libclient/set_receive.c.
 * Checks:  lost_wake_up: between two calls the descriptor is not readable, though a send has
 *          returned whose message is still there. misfiled: a receive finds the member filed below
 *          such a message. Both with the other waker halted at any step.
 * Broken:  DISARM_FIRST disarms before it sends. PLAIN_DISARM uses no CAS. NO_BELL_GENERATION lets
 *          a waker clear the lanes of a later arming. NO_SECOND_LOOK does not look after arming.
 *          NO_HIGHER_LANES watches only while it is not filed. KEEP_PATIENCE drains while an empty
 *          member is filed. LATE_IMPATIENCE unfiles one without arming it. */
#include "parts/check.pml"
#include "parts/doorbell.pml"

FAULT lost_wake_up, misfiled;

/* A bit for each message. Even ones are in lane 0, and odd ones in lane 1. */
#define MESSAGES 7
#define LANE_0   5
#define LANE_1   10

/* The bit of the highest lane among some messages, or 0. */
#define best_lane(messages) ((messages) & LANE_1 -> 2 : ((messages) & LANE_0 -> 1 : 0))
#ifdef NO_HIGHER_LANES
#define lanes_to_watch (filed == 0 -> ALL_LANES : 0)
#else
#define lanes_to_watch (filed == 0 -> ALL_LANES : (filed == 1 -> 2 : 0))
#endif

byte stored, returned;
byte filed, was_filed, armed_lanes;
bool has_message, has_patience, is_between_calls;

inline peek() {
    has_message = stored != 0;
    filed = (has_message -> best_lane(stored) : (has_patience -> was_filed : 0))
}

/* After any look that finds nothing. */
inline maybe_lose_patience() {
    if
    :: has_patience && !has_message -> has_patience = false; filed = 0
    :: skip
    fi
}

inline set_review() {
    atomic {
        was_filed = filed;
        peek();
#ifndef LATE_IMPATIENCE
        maybe_lose_patience()
#endif
    };
    do
    :: lanes_to_watch & ~armed_lanes ->
       doorbell_arm(lanes_to_watch);
       atomic {
           armed_lanes = lanes_to_watch;
#ifndef NO_SECOND_LOOK
           peek()
#endif
       }
    :: else -> break
    od;
#ifdef LATE_IMPATIENCE
    maybe_lose_patience();
#endif
    was_filed = 0
}

inline review_if_rung() {
    if
    :: atomic { armed_lanes && (arm & RUNG) -> armed_lanes = 0 }; set_review()
    :: !armed_lanes || !(arm & RUNG)
    fi
}

inline set_prepare_to_sleep() {
#ifndef KEEP_PATIENCE
    when(filed) has_patience = false; set_review() fi;
#endif
    when(!has_message) poller_drain(); review_if_rung() fi
}

inline set_settle() {
    if
    :: when(!has_message) set_prepare_to_sleep() fi;
       atomic { when(has_message) poller_ring() fi; is_between_calls = true }
    :: atomic { has_patience -> poller_ring(); is_between_calls = true } /* for another member */
    fi
}

inline take() {
    atomic {
        due = (stored & LANE_1 -> stored & LANE_1 : stored);
        stored = stored & ~(due & -due);
        due = 0;
        has_patience = true
    }
}

active [2] proctype waker() {
    byte message = BIT(_pid), seen, word;
    do
    :: atomic { message & MESSAGES -> stored = stored | message };
       doorbell_ring_armed(BIT(_pid), seen, word);
       atomic { returned = returned | message; message = message << 2 }
    od
}

active proctype owner() {
    byte due;
    set_review();
    do
    :: set_settle();
       atomic { is_between_calls = false; due = best_lane(stored & returned) };
       review_if_rung();
       atomic { check(misfiled, filed >= due); due = 0 };
       when(filed) set_review() fi;
       when(has_message) take(); set_review() fi
    od
}

active proctype monitor() {
    never_be(lost_wake_up, is_between_calls && (stored & returned) && !readable)
}

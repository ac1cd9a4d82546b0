/* The consumer's choice among three rings. The last comes into being at its first send, and with
 * PRIORITY it outranks the others. A send gets what tickets.pml promises.
 *
 * Mirrors: shm/merge.[ch]; reader_next_plain(); choose_ring() in shm/reader.c; tail_extend().
 * Checks:  out_of_order: a message overtakes one of its rank or above whose send returned before
 *          its own began, or one of a higher rank whose send returned before the receive began.
 *          overlooked: a receive finds nothing, though a send had returned before it began.
 * Broken:  NO_CHALLENGE trusts a look at idle rings from before the message was seen. NO_ROSTER
 *          does not look for new rings again. LATE_SCOUT reads ahead after the look. VOUCH_FOR_ALL
 *          skips the higher ranks too. */
#include "parts/check.pml"

#define RINGS 3
#define NONE  RINGS

#define length(ring)      ((ring) == 0 -> 2 : 1)
#define number(ring, seq) ((ring) == 0 -> (seq) : (ring) + 1)
#define MESSAGES          4
#define front(ring)       number(ring, position[ring])
#define has_message(ring) (tail[ring] > position[ring])

#ifdef PRIORITY
#define rank(ring) ((ring) == 2)
#else
#define rank(ring) 0
#endif

/* The messages of at least a rank. */
#define ranked(least) ((least) == 0 -> 255 : ((least) == rank(2) -> BIT(number(2, 0)) : 0))

#define precedes(a, b)                                                                             \
    (rank(a) > rank(b) || rank(a) == rank(b) && ticket[front(a)] < ticket[front(b)])

FAULT out_of_order, overlooked;

byte tail[RINGS], ticket[MESSAGES], tickets, exists = 3, roster;
byte waiting, earlier[MESSAGES]; /* sent and not delivered: now, and as each send began */

byte position[RINGS], vouched[RINGS], ready, idle = 3, known_roster;
byte first = NONE, i, seen, due;

active [RINGS] proctype producer() {
    when(!(exists & BIT(_pid))) exists = exists | BIT(_pid); roster++ fi;
    do
    :: d_step { tail[_pid] < length(_pid) ->
           earlier[number(_pid, tail[_pid])] = waiting;
           tickets++;
           ticket[number(_pid, tail[_pid])] = tickets
       };
       d_step { waiting = waiting | BIT(number(_pid, tail[_pid])); tail[_pid]++ }
    od
}

inline put_back(ring) {
    if
    :: has_message(ring) -> ready = ready | BIT(ring); idle = idle & ~BIT(ring)
    :: else -> idle = idle | BIT(ring)
    fi
}

inline look_at(ring, lowest_rank) {
    d_step { when((idle & BIT(ring)) && rank(ring) >= lowest_rank) put_back(ring) fi }
}

inline look_at_idle(lowest_rank) {
    look_at(2, lowest_rank);
    look_at(1, lowest_rank);
    look_at(0, lowest_rank)
}

inline rebuild() {
    known_roster = roster;
    d_step { ready = 0; idle = exists };
    look_at_idle(0)
}

inline find_first(ring) {
    d_step {
        ring = NONE;
        for (i : 0 .. RINGS - 1) {
            when((ready & BIT(i)) && (ring == NONE || precedes(i, ring))) ring = i fi
        };
        i = 0
    }
}

#define is_vouched (position[first] < vouched[first])
#ifdef VOUCH_FOR_ALL
#define rivals_rank (rank(first) + 2 * is_vouched)
#else
#define rivals_rank (rank(first) + is_vouched)
#endif
#ifdef NO_ROSTER
#define roster_stays true
#else
#define roster_stays (roster == known_roster)
#endif

inline challenge() {
    if
    :: atomic { is_vouched -> seen = vouched[first] }
    :: atomic { !is_vouched -> seen = position[first] + 1 }
    :: atomic { !is_vouched -> seen = tail[first] } /* read_ahead() */
    fi;
    if
    :: roster_stays ->
#ifndef NO_CHALLENGE
       look_at_idle(rivals_rank)
#endif
    :: else -> rebuild()
    fi;
#ifdef LATE_SCOUT
    seen = tail[first];
#endif
    atomic { vouched[first] = seen; seen = 0 }
}

inline deliver() {
    d_step {
        check(out_of_order, !(waiting & earlier[front(first)] & ranked(rank(first))));
        check(out_of_order, !(due & ranked(rank(first) + 1)));
        waiting = waiting & ~BIT(front(first));
        earlier[front(first)] = 0;
        for (i : 0 .. MESSAGES - 1) { earlier[i] = earlier[i] & waiting };
        i = 0;
        ticket[front(first)] = 0;
        position[first]++;
        vouched[first] = (is_vouched -> vouched[first] : 0);
        ready = ready & ~BIT(first);
        due = 0
    }
}

inline merge_take() {
    if
    :: roster != known_roster -> rebuild()
    :: roster == known_roster && !ready -> look_at_idle(0)
    :: roster == known_roster && ready
    fi;
    find_first(first);
    do
    :: atomic { first == NONE -> check(overlooked, !due); break }
    :: first != NONE ->
       challenge();
       atomic {
           find_first(best);
           if
           :: best == first && is_vouched -> best = 0; deliver(); break
           :: else -> first = best; best = 0
           fi
       }
    od
}

#define stays_idle(ring) (!(idle & BIT(ring)) || rank(ring) < rivals_rank || !has_message(ring))

/* Whether the ring that is taken out has the next message. */
inline stays_next() {
    atomic {
        find_first(best);
        stays = has_message(first) && (best == NONE || precedes(first, best));
        best = 0
    };
    when(stays)
        stays = stays_idle(0);
        stays = stays && stays_idle(1);
        stays = stays && stays_idle(2) && roster_stays
    fi
}

active proctype consumer() {
    byte best;
    bool stays;
    do
    :: atomic { first == NONE -> due = waiting };
       merge_take()
    :: atomic { first != NONE -> due = waiting };
       stays_next();
       if
       :: atomic { stays -> stays = false; deliver() }
       :: atomic { !stays -> put_back(first); first = NONE }; merge_take()
       fi
    od
}

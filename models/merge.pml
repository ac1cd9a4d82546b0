/* The consumer's choice among three rings. The last comes into being at its first send, and with
 * PRIORITY it outranks the others. With ALONE the second is missing, so that no rival of its own
 * rank bounds the first ring's streak. A send gets what tickets.pml promises.
 *
 * Mirrors: shm/merge.[ch]; shm/streak.[ch]; choose_ring() and reader_stays_empty(); tail_extend().
 * Checks:  out_of_order: a message overtakes one of its rank or above whose send returned before
 *          its own began, or one of a higher rank whose send returned before the receive began.
 *          overlooked: a receive finds nothing, though a send had returned before it began.
 * Broken:  NO_CHALLENGE trusts a look at idle rings from before the message was seen. NO_ROSTER
 *          does not look for new rings again. LATE_COUNT reads a ring's count after the look.
 *          VOUCH_FOR_ALL skips the higher ranks too. A streak with NO_VOUCHED_LIMIT runs past what
 *          was vouched for, with NO_RIVAL_LIMIT past a waiting rival, and with NO_WATCHES past a
 *          higher rank. EARLY_LOOK checks a batch after its first message, not its last. */
#include "parts/check.pml"

#define RINGS 3
#define NONE  RINGS

#define ALL_TICKETS 255

#ifdef ALONE
#define AT_FIRST 1 /* the rings that exist */
#else
#define AT_FIRST 3
#endif

#define length(ring)      ((ring) == 0 -> 3 : 1)
#define number(ring, seq) ((ring) == 0 -> (seq) : (ring) + 2)
#define MESSAGES          5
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

byte tail[RINGS], ticket[MESSAGES], tickets, exists = AT_FIRST, roster;
byte waiting, earlier[MESSAGES]; /* sent and not delivered: now, and as each send began */

byte position[RINGS], vouched[RINGS], ready, idle = AT_FIRST, known_roster;
byte first = NONE, i, seen, due;
byte ticket_limit, batch; /* of the streak, which is closed while its limit is 0 */

active [RINGS] proctype producer() {
    _pid == 2 || (AT_FIRST & BIT(_pid));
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
    :: atomic { !is_vouched -> seen = tail[first] } /* backlog_end() */
    fi;
    if
    :: roster_stays ->
#ifndef NO_CHALLENGE
       look_at_idle(rivals_rank)
#endif
    :: else -> rebuild()
    fi;
#ifdef LATE_COUNT
    seen = tail[first];
#endif
    atomic { vouched[first] = seen; seen = 0 }
}

inline deliver() {
    check(out_of_order, !(waiting & earlier[front(first)] & ranked(rank(first))));
    check(out_of_order, !(due & ranked(rank(first) + 1)));
    waiting = waiting & ~BIT(front(first));
    earlier[front(first)] = 0;
    for (i : 0 .. MESSAGES - 1) { earlier[i] = earlier[i] & waiting };
    i = 0;
    ticket[front(first)] = 0;
    position[first]++;
    vouched[first] = (is_vouched -> vouched[first] : 0);
    due = 0
}

#define is_idle_equal(ring) ((idle & BIT(ring)) && rank(ring) == rank(first))
#define has_idle_equal      (is_idle_equal(0) || is_idle_equal(1) || is_idle_equal(2))

/* The long way's last step, with streak_open() and merge_ticket_limit(). */
inline deliver_taken() {
    d_step {
        ticket_limit = ticket[front(first)] + 1;
        ready = ready & ~BIT(first);
        deliver();
#ifdef NO_VOUCHED_LIMIT
        ticket_limit = ALL_TICKETS;
#else
        ticket_limit = ticket_limit + excess(vouched[first], position[first]);
        when(!has_idle_equal) ticket_limit = ALL_TICKETS fi;
#endif
#ifndef NO_RIVAL_LIMIT
        find_first(best);
        when(best != NONE && rank(best) == rank(first) && ticket[front(best)] < ticket_limit)
            ticket_limit = ticket[front(best)]
        fi;
#endif
        best = 0
    }
}

inline choose() {
    if
    :: roster != known_roster -> rebuild()
    :: roster == known_roster && !ready -> look_at_idle(0)
    :: roster == known_roster && ready
    fi;
    find_first(first);
    do
    :: atomic { first == NONE -> check(overlooked, !due); due = 0; break }
    :: first != NONE ->
       challenge();
       atomic {
           find_first(best);
           if
           :: best == first && is_vouched -> deliver_taken(); break
           :: else -> first = best; best = 0
           fi
       }
    od
}

#define stays_idle(ring, least) (!(idle & BIT(ring)) || rank(ring) < least || !has_message(ring))

/* Clears `stays` unless the idle rings from a rank on, and then the roster, are as they were. */
inline look_for_news(least) {
    stays = stays && stays_idle(0, least);
    stays = stays && stays_idle(1, least);
    stays = stays && stays_idle(2, least);
    stays = stays && roster == known_roster
}

inline merge_take() {
    atomic {
        ticket_limit = 0;
        stays = first != NONE && has_message(first);
        when(first != NONE) put_back(first) fi;
        find_first(first);
        stays = stays && (!has_idle_equal || is_vouched);
        when(!stays) first = NONE fi
    };
    when(stays) look_for_news(rank(first) + 1) fi;
    if
    :: atomic { stays -> stays = false; deliver_taken() }
    :: atomic { !stays -> when(first != NONE) put_back(first); first = NONE fi }; choose()
    fi
}

#define streak_includes                                                                            \
    (tail[first] > position[first] + batch &&                                                      \
     ticket[number(first, position[first] + batch)] < ticket_limit)
#ifdef NO_WATCHES
#define merge_is_quiet() look_for_news(2)
#else
#define merge_is_quiet() look_for_news(rank(first) + 1)
#endif

/* A batch of one is streak_take_guessed(). */
inline streak_take_batch() {
    atomic { ticket_limit && streak_includes -> batch = 1; stays = true };
#ifdef EARLY_LOOK
    merge_is_quiet();
#endif
    do
    :: atomic { streak_includes -> batch++ }
    :: break
    od;
#ifndef EARLY_LOOK
    merge_is_quiet();
#endif
    atomic {
        do
        :: d_step { stays && batch -> deliver(); batch-- }
        :: else -> break
        od;
        stays = false; batch = 0; due = 0
    }
}

inline reader_stays_empty() {
    atomic { !ready && (first == NONE || !has_message(first)) -> stays = true };
    look_for_news(0);
    atomic { check(overlooked, !stays || !due); stays = false; due = 0 }
}

/* A streak can end at any record, so the long way is always open. */
active proctype consumer() {
    byte best;
    bool stays;
    do
    :: due = waiting;
       if
       :: streak_take_batch()
       :: reader_stays_empty()
       :: merge_take()
       fi
    od
}

/* A producer under when-full=oldest that replaces its oldest message without a census. Meanwhile
 * the slowest consumer may wake, a purge may come, and so may a second producer and a worker of
 * another subscription. A send looks at the epoch as tickets.pml promises.
 *
 * Mirrors: shm/rotation.h; writer_rotates(); try_to_rotate() and admission_request().
 * Checks:  over_limit: a send leaves more stored than the limit. dropped_early: it drops a message
 *          though there was room when it began. Neither binds a send during which the rival sent
 *          or the worker took its lease.
 * Broken:  NO_CURSOR_LOOK trusts the consumer to stay where it was, PLAIN_FLOOR the floor, and
 *          NO_GATE the epoch. NO_RIVAL_LOOK starts a rotation beside another producer, and
 *          NO_LEASE_LOOK beside a subscription that may take a lease. */
#include "parts/check.pml"

#define LIMIT 3
#define SENDS 7

FAULT over_limit, dropped_early;

byte tail, floor, cursor, epoch;
byte rival_stored, worker_cursor, lease_end; /* the rival sends, and the worker takes, once */
bool has_rival, has_worker;
bool was_full, is_disturbed; /* of the send in progress */

#define front             MAX(floor, cursor)
#define besides_ring(seq) (rival_stored + (lease_end && lease_end <= (seq)))
#define stored            (tail - front + besides_ring(front))

#ifdef NO_RIVAL_LOOK
#define is_alone true
#else
#define is_alone (!has_rival)
#endif
#ifdef NO_LEASE_LOOK
#define others_may_lease false
#else
#define others_may_lease has_worker
#endif
#ifdef NO_GATE
#define gate_is_open true
#else
#define gate_is_open (epoch == own_epoch)
#endif
#ifdef NO_CURSOR_LOOK
#define cursor_stays true
#else
#define cursor_stays (cursor == cursor_word)
#endif
#ifdef PLAIN_FLOOR
#define floor_stays true
#else
#define floor_stays (floor == start)
#endif

inline drop() {
    check(dropped_early, was_full || is_disturbed);
    start++;
    floor = MAX(floor, start)
}

inline admission_request() {
    atomic { own_epoch = epoch; rotates = false };
    do
    :: start = floor;
       start = MAX(start, cursor);
       if
       :: atomic { tail - start + besides_ring(start) < LIMIT -> break }
       :: atomic { tail - start + besides_ring(start) >= LIMIT -> rotates = !lease_end };
          atomic { drop() }
       fi
    od;
    rotates = rotates && is_alone && !rival_stored;
    rotates = rotates && !others_may_lease;
    atomic { cursor_word = cursor; rotates = rotates && cursor_word <= start }
}

inline rotation_make_room() {
    has_room = rotates && gate_is_open;
    has_room = has_room && cursor_stays && tail - start == LIMIT;
    atomic { has_room = has_room && floor_stays; when(has_room) drop() fi }
}

active proctype producer() {
    byte own_epoch, start, cursor_word;
    bool rotates, has_room;
    do
    :: atomic { tail < SENDS -> was_full = stored >= LIMIT; is_disturbed = false };
       rotation_make_room();
       when(!has_room) admission_request() fi;
       atomic { tail++; has_room = false; check(over_limit, stored <= LIMIT || is_disturbed) }
    od
}

/* It stays the slowest. */
active proctype consumer() {
    atomic { front < (has_worker -> worker_cursor : tail) -> cursor = front + 1 }
}

active proctype purger() {
    floor = tail
}

active proctype rival() {
    has_rival = true;
    epoch++;
    atomic { when(stored >= LIMIT) floor = front + 1 fi; rival_stored++; is_disturbed = true }
}

active proctype worker() {
    atomic { has_worker = true; worker_cursor = tail };
    epoch++;
    atomic {
        MAX(worker_cursor, floor) < tail;
        lease_end = MAX(worker_cursor, floor) + 1;
        worker_cursor = lease_end;
        is_disturbed = true
    }
}

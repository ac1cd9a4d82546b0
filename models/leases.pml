/* Two workers on one queue. With DEATH the first dies at any step, and the daemon buries it; with
 * TIMEOUT the daemon revokes a lease at any step; with GIVE_BACK a worker returns a message.
 *
 * Mirrors: shm/lease.c; worker_take(), worker_adopt_first(), ack_at() and give_back_at() in
 *          shm/worker.c; warden_bury(), resolve() and review_held() in daemon/warden.c.
 * Checks:  repeated: a message is acknowledged twice. lost: all is still, and one never was.
 * Broken:  NO_CONFIRM moves the cursor without confirming the lease that it names. NO_RESOLVE drops
 *          every TAKING lease of the dead, and RETURN_TAKING returns every one. PLAIN_ACK stores
 *          where it should CAS. */
#include "parts/check.pml"

#define MESSAGES 2
#define LEASES   4
#define NONE     LEASES
#define DAEMON   2

#define FREE     0
#define IDLE     1
#define TAKING   2
#define HELD     3
#define RETURNED 4

#define state_of(word)                  ((word) & 7)
#define owner_of(word)                  ((word) >> 3 & 3)
#define with_state(word, state)         ((word) & ~7 | state)
#define next_delivery(word, who, state) (((word) + 32) & ~31 | (who) << 3 | state)

#define cursor_word(seq, taker) ((seq) << 2 | (taker))
#define cursor_seq(word)        ((word) >> 2)
#define cursor_taker(word)      ((word) & 3)

FAULT repeated, lost;

byte lease[LEASES], lease_seq[LEASES], attempt[2], cursor;
byte acknowledged; /* a bit for each message */
bool is_dead, may_give_back;

/* Leaves in `ok` whether it did. */
inline lease_change(index, word, state) {
    d_step { ok = lease[index] == word; when(ok) lease[index] = with_state(word, state) fi }
}

inline lease_allocate(index, who) {
    d_step {
        index = 0;
        do
        :: state_of(lease[index]) != FREE -> index++
        :: else -> break
        od;
        lease[index] = lease[index] & ~31 | who << 3 | IDLE
    }
}

inline confirm_named(named) {
    when(cursor_taker(named))
        other = attempt[cursor_taker(named) - 1];
        other_word = lease[other];
        when(state_of(other_word) == TAKING && owner_of(other_word) == cursor_taker(named) - 1 &&
             lease_seq[other] + 1 == cursor_seq(named))
            lease_change(other, other_word, HELD)
        fi;
        atomic { other = 0; other_word = 0; ok = false }
    fi
}

inline take() {
    when(spare == NONE) lease_allocate(spare, _pid) fi;
#ifndef NO_CONFIRM
    when(cursor_taker(seen) != _pid + 1) confirm_named(seen) fi;
#endif
    lease_seq[spare] = cursor_seq(seen);
    d_step { word = next_delivery(lease[spare], _pid, TAKING); lease[spare] = word };
    attempt[_pid] = spare;
    if
    :: atomic { cursor == seen -> cursor = cursor_word(cursor_seq(seen) + 1, _pid + 1) };
       atomic { lease_change(spare, word, HELD); held = spare; spare = NONE }
    :: cursor != seen -> lease_change(spare, word, IDLE)
    fi
}

inline adopt(index) {
    atomic { state_of(lease[index]) == RETURNED -> word = lease[index] };
    d_step {
        when(lease[index] == word) lease[index] = next_delivery(word, _pid, HELD); held = index fi
    }
}

inline recycle() {
    when(spare == NONE) spare = held fi;
    when(spare != held) lease[held] = with_state(lease[held], FREE) fi
}

inline settle() {
    word = lease[held];
    if
    :: atomic { state_of(word) == HELD ->
#ifdef PLAIN_ACK
           word = lease[held];
#endif
           lease_change(held, word, IDLE);
           when(ok)
               check(repeated, !(acknowledged & BIT(lease_seq[held])));
               acknowledged = acknowledged | BIT(lease_seq[held])
           fi;
           recycle()
       }
    :: atomic { state_of(word) == HELD && may_give_back ->
           may_give_back = false;
           lease_change(held, word, RETURNED);
           when(!ok) recycle() fi
       }
    :: atomic { state_of(word) != HELD -> recycle() }
    fi
}

active [2] proctype worker() provided (_pid == 1 || !is_dead) {
    byte spare = NONE, held = NONE, seen, word, other, other_word;
    bool ok;
    do
    :: if
       :: atomic { cursor_seq(cursor) < MESSAGES -> seen = cursor }; take()
       :: adopt(0)
       :: adopt(1)
       :: adopt(2)
       :: adopt(3)
       fi;
       when(held != NONE) settle() fi;
       atomic { held = NONE; seen = 0; word = 0; ok = false }
    od
}

inline resolve() {
    when(state_of(word) == TAKING) seen = cursor; confirm_named(seen) fi;
    atomic { word = lease[index]; seen = 0 }
}

inline bury() {
    do
    :: atomic { index < LEASES -> word = lease[index] };
       when(owner_of(word) == 0 && state_of(word) != FREE && state_of(word) <= HELD)
#if !defined(NO_RESOLVE) && !defined(RETURN_TAKING)
           resolve();
#endif
           if
#ifdef RETURN_TAKING
           :: state_of(word) == TAKING -> lease_change(index, word, RETURNED)
#elif defined(NO_RESOLVE)
           :: atomic { state_of(word) == TAKING -> lease_change(index, word, FREE) }
#endif
           :: state_of(word) == HELD -> lease_change(index, word, RETURNED)
           :: else -> lease_change(index, word, FREE)
           fi
       fi;
       atomic { index++; word = 0; ok = false }
    :: atomic { index == LEASES -> index = 0; break }
    od
}

inline revoke() {
    atomic { select (index : 0 .. 1); word = lease[index] };
    resolve();
    when(state_of(word) == HELD && owner_of(word) != DAEMON)
        lease_allocate(copy, DAEMON);
        lease_seq[copy] = lease_seq[index];
        lease[copy] = next_delivery(lease[copy], DAEMON, HELD);
        lease_change(index, word, IDLE);
        lease[copy] = with_state(lease[copy], (ok -> RETURNED : FREE))
    fi;
    atomic { index = 0; word = 0; copy = 0; ok = false }
}

active proctype daemon() {
    byte index, word, seen, copy, other, other_word;
    bool ok;
#ifdef GIVE_BACK
    may_give_back = true;
#endif
#ifdef TIMEOUT
    revoke();
#endif
#ifdef DEATH
    is_dead = true;
    bury();
#endif
    atomic { timeout -> check(lost, acknowledged == BIT(MESSAGES) - 1) }
}

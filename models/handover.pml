/* A block whose message the floor has passed, as it goes from a worker's pin to its lease, to the
 * daemon's copy of that, and to a browser's pin. A producer scans for them all the while.
 *
 * Mirrors: is_pinned() in shm/pool.c; lease_pins() and lease_revoke() in shm/lease.c;
 *          pins_hold_leased(); ack_at() and recycle() in shm/worker.c.
 * Checks:  overwritten: the block is reused while its message is unacknowledged, or is being read.
 * Broken:  LEASES_FIRST starts the scan with the leases. NO_MOVES ignores `lease_moves`.
 *          NO_LAST_PINS ends with the leases. NO_WORD_LOOK pins and does not check the lease. */
#include "parts/check.pml"

/* The copy comes first in a scan, which is the order that can miss both. */
#define COPY     0
#define ORIGINAL 1

#define IDLE     0
#define HELD     1
#define RETURNED 2

FAULT overwritten;

bool worker_pin = true, browser_pin, lease_pin[2];
byte lease[2], moves;
bool is_reused;

inline acknowledge(index) {
    d_step { when(lease[index] != IDLE) check(overwritten, !is_reused) fi; lease[index] = IDLE };
    check(overwritten, !is_reused); /* it may go on reading until its next receive */
    lease_pin[index] = false
}

active proctype worker() {
    lease_pin[ORIGINAL] = true;
    lease[ORIGINAL] = HELD;
    worker_pin = false;
    acknowledge(ORIGINAL)
}

active proctype daemon() {
    lease[ORIGINAL] == HELD;
    lease_pin[COPY] = lease_pin[ORIGINAL];
    moves++;
    if
    :: atomic { lease[ORIGINAL] == HELD -> lease[ORIGINAL] = IDLE }; lease[COPY] = RETURNED
    :: lease[ORIGINAL] != HELD -> lease_pin[COPY] = false
    fi
}

active proctype adopter() {
    atomic { lease[COPY] == RETURNED -> lease[COPY] = HELD };
    acknowledge(COPY)
}

active proctype browser() {
    byte index, word;
    atomic { select (index : COPY .. ORIGINAL); word = lease[index] };
    word != IDLE;
    browser_pin = true;
#ifndef NO_WORD_LOOK
    lease[index] == word;
#endif
    check(overwritten, !is_reused)
}

inline look(pin) { is_pinned = is_pinned || pin }

active proctype producer() {
    byte moves_before;
    bool is_pinned;
#ifndef LEASES_FIRST
    look(worker_pin);
    look(browser_pin);
#endif
    moves_before = moves;
    look(lease_pin[COPY]);
    look(lease_pin[ORIGINAL]);
#ifndef NO_MOVES
    look(moves != moves_before);
#endif
#ifndef NO_LAST_PINS
    look(worker_pin);
    look(browser_pin);
#endif
    is_reused = !is_pinned
}

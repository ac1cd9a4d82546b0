/* The gates of transactions that each put one message in both of two lanes. The producer may undo
 * one, or die at any step; the daemon then recovers the slot, and the next producer goes on.
 *
 * Mirrors: shm/transaction.c; load_word() in shm/walker.c; find_end() and recover_ends() in
 *          shm/tail.c.
 * Checks:  uncommitted: a consumer sees a message of a transaction that has not committed.
 *          partial: it sees one lane's message and then misses the other's, or the tails that a new
 *          subscription starts from lie inside a transaction.
 * Broken:  NO_PHASE_LOOK waits for each gate to come off. NO_RELOAD pairs an old record with a
 *          newer phase. NO_RETRY reads the tails once. UNDO_ALL also undoes what has committed.
 *          OPEN_WHEN_PREPARED lets a consumer read as the journal does. */
#include "parts/check.pml"

#define ATTEMPTS 2

#define NONE      0
#define WRITING   1
#define PREPARED  2
#define COMMITTED 3
#define PHASES    4

#ifdef OPEN_WHEN_PREPARED
#define OPENING PREPARED
#else
#define OPENING COMMITTED
#endif

#define phase_of(word) ((word) % PHASES)
#define count_of(word) ((word) / PHASES)

/* A record is 0, or the count of its transaction + 1, perhaps with this. */
#define GATED 128

#define record(lane, seq) records[(lane) * (ATTEMPTS + 1) + (seq)]

FAULT uncommitted, partial;

byte records[2 * (ATTEMPTS + 1)], tail[2], ends[2], transaction;
byte committed; /* a bit for each transaction */
bool is_dead, is_recovered;

inline enter_phase(phase) {
    d_step {
        when(phase == COMMITTED) committed = committed | BIT(count_of(transaction)) fi;
        transaction = (count_of(transaction) + (phase == NONE)) * PHASES + phase
    }
}

/* Leaves 0 in `word` if the record waits for its transaction. */
inline load_word(address) {
    word = address;
#ifdef NO_PHASE_LOOK
    word = (word & GATED -> 0 : word)
#else
    do
    :: !(word & GATED) -> break
    :: atomic { word & GATED -> before = transaction };
#ifndef NO_RELOAD
       word = address;
#endif
       when((word & GATED) && transaction == before)
           atomic { word = (phase_of(before) >= OPENING -> word : 0); before = 0; break }
       fi
    od
#endif
}

inline recover_end(lane) {
    seq = tail[lane];
#ifdef UNDO_ALL
    when(record(lane, seq) && !(record(lane, seq) & GATED)) seq++ fi;
#else
    load_word(record(lane, seq));
    when(word) record(lane, seq) = word & ~GATED; seq++ fi;
#endif
    record(lane, seq) = 0;
    atomic { tail[lane] = seq; seq = 0; word = 0; before = 0 }
}

inline recover() {
    when(phase_of(transaction) == PREPARED) enter_phase(COMMITTED) fi;
    recover_end(0);
    recover_end(1);
    enter_phase(NONE)
}

inline add(lane) { record(lane, tail[lane]) = count_of(transaction) + 1 | GATED }

inline publish(lane) {
    record(lane, tail[lane]) = record(lane, tail[lane]) & ~GATED;
    tail[lane]++
}

active [2] proctype producer() provided (_pid == 0 && !is_dead || _pid == 1 && is_recovered) {
    byte seq, word, before;
    do
    :: count_of(transaction) < ATTEMPTS ->
       enter_phase(WRITING);
       add(0);
       add(1);
       if
       :: recover()
       :: ends[0] = tail[0] + 1;
          ends[1] = tail[1] + 1;
          enter_phase(PREPARED);
          enter_phase(COMMITTED);
          publish(0);
          publish(1);
          enter_phase(NONE)
       fi
    od
}

active proctype daemon() {
    byte seq, word, before;
    is_dead = true;
    recover();
    is_recovered = true
}

inline receive(lane) {
    load_word(record(lane, seq));
    atomic { word -> check(uncommitted, committed & BIT((word & ~GATED) - 1)) };
    load_word(record(1 - lane, seq));
    atomic { check(partial, word); seq++; word = 0; before = 0 }
}

inline whole_tails() {
    do
    :: before = transaction;
       seq = (phase_of(before) == COMMITTED -> ends[0] : tail[0]);
       word = (phase_of(before) == COMMITTED -> ends[1] : tail[1]);
#ifdef NO_RETRY
       break
#else
       when(transaction == before) break fi
#endif
    od;
    atomic { check(partial, seq == word); word = 0; before = 0 }
}

active proctype consumer() {
    byte seq, word, before;
    whole_tails();
    do
    :: receive(0)
    :: receive(1)
    od
}

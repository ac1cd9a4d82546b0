/* The reuse of a ring's blocks, while a new subscription joins and reads in place. A block holds
 * one message and a link. A rival producer takes a block too; with EVICT it first drops messages.
 *
 * Mirrors: claim_one(), is_pinned() and pool_pin() in shm/pool.c; tail_extend(); tail_commit();
 *          least_cursor(); retention_release(); census_drop(); subscription_join(); shm/walker.c;
 *          pins_hold().
 * Checks:  overwritten: a consumer trusts a header, or reads a payload, that is not its message's.
 *          lost: the floor passes a subscription though nothing is dropped. false_alarm: a sound
 *          channel is called damaged.
 * Broken:  NO_PIN_LOOK ignores pins. NO_FLOOR_LOOK pins without checking the floor again.
 *          NO_VALIDATION trusts an unpinned header. NO_SECOND_MOVE joins in one move. */
#include "parts/check.pml"

#define MESSAGES 4
#define BLOCKS   4
#define NONE     BLOCKS
#define OPEN     255

/* An owner word is a stamp and one of these. */
#define FREE    0
#define CLAIMED 1
#define CHAIN   2
#define kind_of(word)          ((word) & 3)
#define next_owner(word, kind) (((word) + 4) & ~3 | kind)

/* A block's first record is 0, a message's number + 1, or this. Its second is 0, or a unit + 1. */
#define JUNK 99

FAULT overwritten, lost, false_alarm;

byte owner[BLOCKS], first[BLOCKS], free_at[BLOCKS], record[BLOCKS], link[BLOCKS];
byte tail, floor, cursor, pin = NONE;
bool holds;

inline retention_release() {
    seen = tail;
    when(holds) seen = (cursor < seen -> cursor : seen) fi;
    d_step { floor = MAX(floor, seen); seen = 0 }
}

/* Leaves `seen` at 0 unless it got the block. */
inline claim_one() {
    seen = owner[unit] + 1;
    if
    :: kind_of(seen - 1) == FREE
    :: kind_of(seen - 1) == CHAIN && floor >= free_at[unit] ->
#ifndef NO_PIN_LOOK
       seen = (pin == unit -> 0 : seen)
#endif
    :: else -> seen = 0
    fi;
    d_step {
        seen = (seen == owner[unit] + 1);
        when(seen) owner[unit] = next_owner(owner[unit], CLAIMED) fi
    }
}

active proctype producer() {
    byte unit, last = NONE, seen;
    do
    :: tail < MESSAGES ->
       retention_release();
       do
       :: claim_one();
          if
          :: seen -> break
          :: else -> unit++; unit < BLOCKS
          fi
       od;
       record[unit] = 0;
       when(last != NONE) free_at[last] = tail + 1 fi;
       d_step { first[unit] = tail; free_at[unit] = OPEN };
       owner[unit] = next_owner(owner[unit], CHAIN);
       when(last != NONE) link[last] = unit + 1 fi;
       d_step { link[unit] = 0; record[unit] = tail + 1 };
       d_step { tail++; last = unit; unit = 0; seen = 0 }
    od
}

active proctype rival() {
    byte unit, seen;
#ifdef EVICT
    floor = tail;
#else
    retention_release();
#endif
    claim_one();
    atomic { seen -> record[unit] = JUNK; link[unit] = JUNK }
}

/* The consumer's walker. `at` is NONE until it has a block. */
byte at = NONE, at_owner, position, word, unit, seen;

#define block_unchanged (owner[at] == at_owner)

inline enter_block() {
    seen = owner[unit];
    word = (kind_of(seen) == CHAIN && first[unit] <= position && position < free_at[unit]);
    d_step {
        word = word && owner[unit] == seen;
        when(word) at = unit; at_owner = seen; at_end = first[unit] < position fi;
        seen = 0
    }
}

inline check_overtaken() {
    d_step { check(false_alarm, floor > position); at = NONE; word = 0; unit = 0 }
}

inline find_block() {
    do
    :: unit < BLOCKS -> enter_block(); if :: word -> break :: else -> unit++ fi
    :: else -> check_overtaken(); break
    od;
    atomic { word = 0; unit = 0 }
}

inline follow_link() {
    word = link[at];
    if
    :: !block_unchanged -> check_overtaken()
    :: block_unchanged && !word
    :: atomic { block_unchanged && word -> unit = word - 1 };
       enter_block();
       atomic { when(!word) check_overtaken() fi; word = 0; unit = 0 }
    fi
}

inline take() {
    pin = at;
#ifdef NO_FLOOR_LOOK
    word = true;
#else
    word = floor < free_at[at];
#endif
    if
    :: word && block_unchanged ->
       d_step { position++; cursor = position; at_end = true; word = 0 };
       check(overwritten, record[at] == position) /* the caller reads, however late */
    :: else -> pin = NONE; check_overtaken()
    fi
}

inline read_record() {
    word = record[at];
    if
#ifndef NO_VALIDATION
    :: !block_unchanged -> check_overtaken()
#endif
    :: else -> check(overwritten, !word || word == position + 1); when(word) take() fi
    fi
}

active proctype consumer() {
    bool at_end;
    seen = tail;
    cursor = seen;
    holds = true;
#ifndef NO_SECOND_MOVE
    seen = tail;
    cursor = seen;
#endif
    d_step { position = seen; seen = 0 };
    tail > 0; /* the ring exists */
    do
    :: d_step {
#ifndef EVICT
           check(lost, floor <= position);
#endif
           when(floor > position) position = floor; at = NONE fi
       };
       if
       :: at == NONE -> find_block()
       :: at != NONE && at_end -> follow_link()
       :: at != NONE && !at_end -> read_record()
       fi
    od
}

/* Waking through sender threads, whose daemon halts at any step. By default two threads serve one
 * sleeper and an empty block. With TWO_WAKERS, one of those halts too. With CROWD there are more
 * sleepers than watchers, one of them halts, and the daemon halts only half way.
 *
 * Mirrors: shm/relay.c; sleep_once() and waiter_wait() in libclient/wait.c.
 * Checks:  lost_wake_up: all is still, nobody halted half way, and a running consumer sleeps past a
 *          send that has returned. late_wake_up: one does so even after the watchers' next look.
 * Broken:  NO_PASS_ON wakes only one thread. NO_STAND_IN does nothing if no thread wakes. NO_WATCH
 *          sets no timer. ALL_WATCHERS_HALT removes no step: it shows the limit of the design. */
#include "parts/check.pml"
#include "parts/event.pml"

#ifdef CROWD
#define BLOCKS   1
#define SLEEPERS 3
#define WAKERS   1
#define SENDS    1
#elif defined(TWO_WAKERS)
#define BLOCKS   1
#define SLEEPERS 1
#define WAKERS   2
#define SENDS    2
#else
#define BLOCKS   2
#define SLEEPERS 1
#define WAKERS   1
#define SENDS    1
#endif

#define WATCHERS  2
#define NOT_STUCK 255

#ifdef ALL_WATCHERS_HALT
#define HALTING WATCHERS
#else
#define HALTING 1
#endif

#define woken_generation(word) (((word) - ((word) & SLEEPER) * GENERATION) / GENERATION)

FAULT lost_wake_up, late_wake_up;

Event direct, relayed, block[BLOCKS];
byte served[BLOCKS], stuck_at[BLOCKS] = NOT_STUCK;
byte watched_word, watchers;

byte sent, returned, seen[SLEEPERS]; /* a bit for each message */
byte timed, timed_out, halted;       /* a bit for each process */
bool daemon_halted, halted_half_way;

#define me  BIT(_pid)
#define own 0 /* the block of every sleeper */

/* In one step, since event.pml covers a halt between the two. */
inline wake(event) { atomic { event_wake(event) } }

inline relay_resign() {
    when(watching_at == block[own].word) wake(block[own]) fi;
    watching_at = 0
}

inline must_watch() {
    if
    :: watching_at == prepared -> watches = true
    :: else ->
       when(watching_at) relay_resign() fi;
       atomic {
           word = watched_word;
           count = watchers;
           watches = word != prepared || count < WATCHERS
       };
       atomic {
           when(watches && word == watched_word && count == watchers)
               watchers = (word == prepared -> count + 1 : 1);
               watched_word = prepared;
               watching_at = prepared
           fi;
           word = 0; count = 0
       }
    fi
}

inline relay_sleep() {
#ifdef CROWD
    must_watch();
#endif
    atomic {
#ifndef NO_WATCH
        timed = timed | (watches || SLEEPERS <= WATCHERS -> me : 0);
#endif
        watches = false;
        event_sleep(block[own], prepared, me);
        timed = timed & ~me;
        word = timed_out & me
    };
    when(word)
        atomic { timed_out = timed_out & ~me; word = served[own] };
        when(word != woken_generation(relayed.word))
            stuck_at[own] = word;
            wake(block[own])
        fi;
        word = 0
    fi
}

#define is_waiting (sent == seen[_pid] && sent != BIT(SENDS) - 1)

#define look_and(sleep)                                                                            \
    if                                                                                             \
    :: sent == seen[_pid] -> sleep                                                                 \
    :: atomic { sent != seen[_pid] -> prepared = 0 }                                               \
    fi

active [SLEEPERS] proctype sleeper() provided (!(halted & me)) {
    byte prepared, watching_at, word, count;
    bool watches;
    do
    :: atomic { sent != seen[_pid] -> seen[_pid] = sent; when(watching_at) relay_resign() fi }
    :: atomic { is_waiting && stuck_at[own] == served[own] -> event_prepare(direct, prepared) };
       look_and(event_sleep(direct, prepared, me))
    :: is_waiting && stuck_at[own] != served[own] ->
       event_prepare(block[own], prepared);
       atomic { event_prepare(relayed, word); word = 0 };
       look_and(relay_sleep())
    od
}

#define thread_block (_pid - SLEEPERS)

active [BLOCKS] proctype thread() provided (!daemon_halted) {
    byte word, passed_on;
    do
    :: atomic { woken_generation(relayed.word) == served[thread_block] -> word = relayed.word };
       event_sleep(relayed, word, me);
#ifndef NO_PASS_ON
       if
       :: atomic { BLOCKS > 1 && relayed.word != passed_on -> passed_on = relayed.word };
          relayed.queue = 0
       :: BLOCKS == 1 || relayed.word == passed_on
       fi
#endif
    :: atomic { woken_generation(relayed.word) != served[thread_block] -> word = relayed.word };
       wake(block[thread_block]);
       atomic { served[thread_block] = woken_generation(word); word = 0 }
    od
}

inline stand_in() {
    do
    :: atomic { i < BLOCKS -> word = served[i] };
       when(word == before) stuck_at[i] = word fi;
       when(word == stuck_at[i]) wake(block[i]) fi;
       atomic { i++; word = 0 }
    :: else -> break
    od
}

inline relay_wake() {
    before = woken_generation(relayed.word);
    if
    :: atomic { relayed.queue ->
           relayed.word = relayed.word & ~SLEEPER;
           if /* either thread may be first in the queue */
           :: relayed.queue = relayed.queue & (relayed.queue - 1)
           :: relayed.queue & (relayed.queue - 1) -> relayed.queue = BIT(SLEEPERS)
           fi;
           before = 0
       }
    :: atomic { !relayed.queue -> relayed.word = relayed.word & ~SLEEPER };
#ifndef NO_STAND_IN
       stand_in()
#endif
    fi
}

#define FIRST_WAKER (SLEEPERS + BLOCKS)

active [WAKERS] proctype waker() provided (!(halted & me)) {
    byte message = BIT(_pid - FIRST_WAKER), before, word, i;
    do
    :: atomic { message < BIT(SENDS) -> sent = sent | message };
       wake(direct);
       when(has_sleeper(relayed)) relay_wake() fi;
       atomic { returned = returned | message; message = message << WAKERS; before = 0; i = 0 }
    od
}

inline a_second_passes() {
    timed_out = timed & block[own].queue;
    block[own].queue = block[own].queue & ~timed
}

#define is_served(s) ((halted & BIT(s)) || !(returned & ~seen[s]))
#define all_served   (is_served(0) && is_served(SLEEPERS / 2) && is_served(SLEEPERS - 1))
#define is_asleep(b) (relayed.queue & BIT(SLEEPERS + b))
#define is_busy(b)   (!is_asleep(b) && served[b] != woken_generation(relayed.word))

#ifdef CROWD
#define may_halt is_busy(0)
#else
#define may_halt true
#endif

/* A halt may come when all is still, so these also cover the runs in which nobody halts. */
active proctype fate() {
    atomic {
        may_halt;
        daemon_halted = true;
        halted_half_way = halted_half_way || is_busy(0) || is_busy(BLOCKS - 1);
        relayed.queue = 0 /* a thread that stops or dies leaves the queue */
    };
    atomic { timeout -> check(lost_wake_up, all_served || halted_half_way); a_second_passes() };
    atomic { timeout -> check(late_wake_up, all_served) }
}

#ifdef CROWD
active [HALTING] proctype halt_a_sleeper() {
    halted = halted << 1 | 1
}
#elif defined(TWO_WAKERS)
active proctype halt_a_waker() {
    atomic { halted = BIT(FIRST_WAKER); halted_half_way = halted_half_way || sent & ~returned & 1 }
}
#endif

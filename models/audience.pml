/* A subscription that joins while the last listener leaves.
 *
 * Mirrors: subscription_join(), subscription_any_listens(), subscription_leave(); admit().
 * Checks:  gap: the subscription starts before a message that was followed by an unheard send.
 *          lost: it starts past a message that was stored for it alone, or one that began after it
 *          had joined is unheard.
 * Broken:  NO_MARK lets the producer pass a joining subscription over in silence. HEAR_JOINING
 *          takes one for a listener. */
#include "parts/check.pml"

#define SENDS 4

FAULT gap, lost;

mtype = { ABSENT, JOINING, PASSED_OVER, READY };

mtype state = ABSENT;
bool leaver_listens = true, has_joined;
byte epoch, tail, cursor;
byte last_unheard;          /* the tail at the latest unheard send */
byte first_owed = SENDS;    /* the first message that was stored for the new one alone */

#ifdef HEAR_JOINING
#define listens (state != ABSENT)
#else
#define listens (state == READY)
#endif

inline any_listens() {
    is_owed = false;
    if
    :: leaver_listens -> heard = true
    :: else ->
       if
       :: listens -> heard = true
       :: else ->
          d_step {
#ifndef NO_MARK
              when(heard && state == JOINING) state = PASSED_OVER fi;
#endif
              heard = heard && listens
          }
       fi;
       is_owed = heard
    fi
}

active proctype producer() {
    bool heard = true, is_owed, is_later;
    byte own_epoch, sends;
    do
    :: d_step { sends < SENDS -> sends++; is_later = has_joined };
       when(epoch != own_epoch) own_epoch = epoch; any_listens() fi;
       d_step {
           if
           :: heard -> when(is_owed && first_owed == SENDS) first_owed = tail fi; tail++
           :: else -> check(lost, !is_later); last_unheard = tail
           fi
       }
    od
}

active proctype leaver() {
    leaver_listens = false;
    epoch++
}

active proctype joiner() {
    do
    :: state = JOINING;
       cursor = tail;
       if
       :: atomic { state == JOINING -> state = READY }; break
       :: state != JOINING
       fi
    od;
    epoch++;
    has_joined = true
}

active proctype gaps() {
    never_be(gap, state == READY && cursor < last_unheard)
}

active proctype losses() {
    never_be(lost, state == READY && cursor > first_owed)
}

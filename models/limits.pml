/* The limit on stored messages, with two producers and a consumer. With TRANSACTIONS the second
 * producer sends only those. A budget is half the room, which is twice what the code takes.
 *
 * Mirrors: shm/admission.c; census_take(); admit() in shm/writer.c; transaction_start() and
 *          transaction_commit(). A send looks at the epoch as tickets.pml promises.
 * Checks:  over_limit: more is stored than the limit and its slack. refused_early: a send is
 *          refused though it would have fitted all the time, whatever budget a halted peer holds.
 * Broken:  NO_SECOND_SURVEY trusts a claim without looking again, and NO_MARGIN one that only just
 *          fits. NO_VOIDING refuses where it should raise the epoch. NO_START_LOOK starts a
 *          transaction whatever the epoch. LATE_NOTE counts one that began during the census. */
#include "parts/check.pml"

#define LIMIT       5
#define SENDS       5 /* messages, after which a producer sends no more */
#define ALL_SENDS   8
#define TAKES       2
#define EPOCHS      3
#define TRANSACTION 3 /* messages in one */

/* A transaction can miss one send of its rival's, and the next send can miss the transaction. */
#ifdef TRANSACTIONS
#define SLACK 2
#else
#define SLACK 1
#endif

#ifdef NO_MARGIN
#define MARGIN 1
#else
#define MARGIN 2
#endif

FAULT over_limit, refused_early;

byte tail[2], cursor[2], claim[2], claim_epoch[2], epoch = 1;
byte transaction; /* of the second producer: a count, which is odd while one is open */
byte peak[2];     /* the highest load since each send began */

#define me    _pid
#define rival (1 - _pid)

#define stored (tail[0] - cursor[0] + tail[1] - cursor[1])
#define load   (stored + (transaction % 2 -> claim[1] - tail[1] : 0))

inline note_load() {
    check(over_limit, stored <= LIMIT + SLACK);
    peak[0] = (peak[0] -> MAX(peak[0], load + 1) : 0);
    peak[1] = (peak[1] -> MAX(peak[1], load + 1) : 0)
}

inline begin_send() { peak[me] = load + 1 }
inline end_send() { peak[me] = 0; total = 0; counted = 0; use = 0; have_budgets = false }

inline refresh() {
    d_step { when(epoch != own_epoch) own_epoch = epoch; budget = 0 fi }
}

inline new_epoch() {
    d_step { epoch < EPOCHS -> epoch++; total = 0; counted = 0; use = 0; have_budgets = false }
}

/* Its own tail cannot move meanwhile. */
inline census_take() {
#if defined(TRANSACTIONS) && !defined(LATE_NOTE)
    noted = transaction;
#endif
    counted = tail[rival];
    total = excess(tail[me], cursor[me]);
    total = total + excess(counted, cursor[rival]);
#ifdef TRANSACTIONS
#ifdef LATE_NOTE
    noted = transaction;
#endif
    when(noted % 2) use = claim[rival] fi;
    d_step {
        when(noted == transaction) total = total + excess(use, counted) fi;
        noted = 0; use = 0
    }
#endif
}

inline survey_rivals() {
    use = claim_epoch[rival] >= own_epoch;
    use = (use -> claim[rival] : 0);
    d_step { have_budgets = use > tail[rival]; use = MAX(use, tail[rival]) - counted }
}

inline publish_claim(amount) {
    claim[me] = tail[me] + amount;
    claim_epoch[me] = own_epoch
}

inline take_budget() {
    budget = MAX((LIMIT - total - use) / 2, 1);
    when(budget > 1)
        publish_claim(budget);
#ifndef NO_SECOND_SURVEY
        survey_rivals();
        budget = (total + use + MARGIN * budget <= LIMIT -> budget : 1)
#endif
    fi
}

inline refuse(amount) {
    d_step { check(refused_early, peak[me] - 1 + amount > LIMIT); end_send() }
}

inline send() {
    do
    :: refresh();
       when(!budget)
           census_take();
           when(total >= LIMIT) refuse(1); break fi;
           survey_rivals();
           if
           :: total + use < LIMIT -> take_budget()
#ifdef NO_VOIDING
           :: total + use >= LIMIT && have_budgets -> refuse(1); break
#else
           :: total + use >= LIMIT && have_budgets -> new_epoch()
#endif
           :: else -> budget = 1
           fi
       fi;
       if
       :: atomic { budget -> budget--; tail[me]++; end_send(); note_load(); break }
       :: !budget
       fi
    od
}

inline send_transaction() {
    do
    :: refresh();
       counted = tail[rival];
       total = excess(tail[me], cursor[me]);
       total = total + excess(counted, cursor[rival]);
       when(total + TRANSACTION > LIMIT) refuse(TRANSACTION); break fi;
       publish_claim(TRANSACTION);
       survey_rivals();
       if
       :: total + use + TRANSACTION > LIMIT -> when(have_budgets) new_epoch() fi
       :: else ->
          d_step { transaction < 6 -> transaction++; end_send(); note_load() };
          if
#ifndef NO_START_LOOK
          :: epoch != own_epoch -> atomic { transaction++; begin_send() }
#endif
          :: else ->
             d_step { tail[me] = claim[me]; note_load() };
             transaction++;
             break
          fi
       fi
    od
}

active [2] proctype producer() {
    byte own_epoch, budget, total, counted, use, noted;
    bool have_budgets;
    do
    :: atomic { tail[me] < SENDS && tail[0] + tail[1] < ALL_SENDS -> begin_send() };
#ifdef TRANSACTIONS
       if
       :: me == 0 -> send()
       :: me == 1 -> send_transaction()
       fi
#else
       send()
#endif
    od
}

#define may_take(ring) (cursor[ring] < tail[ring] && cursor[0] + cursor[1] < TAKES)

active proctype consumer() {
    do
    :: d_step { may_take(0) -> cursor[0]++ }
    :: d_step { may_take(1) -> cursor[1]++ }
    od
}

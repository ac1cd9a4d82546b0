/* The accounting of a finished round: sent = delivered + counted losses, for each subscription. */
#include "tests/soak/stage.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

struct round {
    struct stage *stage;
    uint64_t fates[FATES], mortal; /* by the book */
    uint64_t sent;                 /* by the channel, as are the losses */
    struct lanebus_losses losses;
};

/* One subscription's part of the book. */
struct tally {
    uint64_t due, maybe_due; /* stored or discarded while it certainly existed, or else perhaps */
    uint64_t finished, maybe_finished;
    uint64_t lost, lost_immortal; /* stored while it certainly existed, and never finished */
    uint64_t redelivered;
};

void account_wipe(const struct book *book, struct account *account)
{
    for (unsigned seat = 0; seat < SEATS; seat++) {
        memset((void *)account->marks[seat], 0, load(&book->seats[seat].begun));
        account->not_before[seat] = account->not_after[seat] = 0;
    }
    account->anonymous = 0;
    account->told_missed = 0;
    account->killed_workers = 0;
}

static bool is_within(uint64_t count, uint64_t least, uint64_t most)
{
    return count >= least && count <= most;
}

#define check_count(count, least, most, what, ...)                                                 \
    check(is_within(count, least, most),                                                           \
          what " is %" PRIu64 ", and should be from %" PRIu64 " to %" PRIu64, ##__VA_ARGS__,       \
          (uint64_t)(count), (uint64_t)(least), (uint64_t)(most))

static void audit_channel(struct round *round)
{
    const struct book *book = round->stage->book;
    for (const struct seat *seat = book->seats; seat < book->seats + SEATS; seat++)
        for (uint32_t i = 0, end = seat->begun; i < end; i++) {
            round->fates[load(&seat->entries[i].fate)]++;
            round->mortal += seat->entries[i].may_expire;
        }

    const struct lanebus_losses *losses = &round->losses;
    const uint64_t *fates = round->fates;
    const uint64_t counts[] = { [STORED] = round->sent,
                                [DISCARDED] = losses->discarded,
                                [REJECTED] = losses->rejected,
                                [UNHEARD] = losses->unheard };
    static const char *const names[] = { NULL, "sent", "discarded", "rejected", "unheard" };
    uint64_t doubt = fates[IN_DOUBT];
    for (enum fate fate = STORED; fate <= UNHEARD; fate++) {
        check_count(counts[fate], fates[fate], fates[fate] + doubt, "stat's %s", names[fate]);
        doubt -= counts[fate] - fates[fate];
    }
    check_count(losses->evicted, 0, book->may_evict ? round->sent + fates[IN_DOUBT] : 0,
                "stat's evicted");
    check(round->mortal || !losses->expired, "messages without a TTL have expired");
}

static void check_whole(const struct account *account, const struct entry *first, unsigned seat,
                        uint32_t number)
{
    unsigned received = 0;
    for (unsigned i = 0; i < first->parts; i++)
        received += load(&account->marks[seat][number + i]) != 0;
    check(received == 0 || received == first->parts, "%u messages came of a transaction of %u",
          received, first->parts);
}

static void tally_seat(struct tally *tally, const struct book *book, unsigned index, unsigned seat)
{
    const struct account *account = &book->accounts[index];
    bool keeps_all = !account->lossy && !book->may_evict;
    for (uint32_t i = 0, end = book->seats[seat].begun; i < end; i++) {
        const struct entry *entry = &book->seats[seat].entries[i];
        enum fate fate = load(&entry->fate);
        unsigned marks = load(&account->marks[seat][i]);
        bool is_certain = i >= account->not_after[seat];
        bool is_possible = i >= account->not_before[seat];
        check(!marks || fate == IN_DOUBT || (fate == STORED && is_possible),
              "subscription %u got message %u of seat %u, which was not sent to it (fate %d)",
              index, i, seat, fate);
        check(fate != UNHEARD || !is_certain, "a send was unheard while subscription %u existed",
              index);
        if (entry->parts && entry->part == 0 && keeps_all && !entry->may_expire)
            check_whole(account, entry, seat, i);

        bool counts = fate == STORED || fate == DISCARDED;
        tally->due += counts && is_certain;
        tally->maybe_due += (counts && is_possible) || fate == IN_DOUBT;
        tally->finished += (marks & FINISHED) != 0;
        tally->maybe_finished += (marks & FINISHING) != 0;
        tally->redelivered += (marks & RECEIVED_AGAIN) != 0;
        if (fate == STORED && is_certain && !entry->is_anonymous && !(marks & FINISHING)) {
            check(!keeps_all || entry->may_expire,
                  "subscription %u lost message %u of seat %u (marks %u) without cause", index, i,
                  seat, marks);
            tally->lost++;
            tally->lost_immortal += !entry->may_expire;
        }
    }
}

static bool began_before_round(const struct account *account)
{
    for (unsigned seat = 0; seat < SEATS; seat++)
        if (account->not_after[seat])
            return false;
    return true;
}

static void check_causes(const struct round *round, unsigned index, const struct tally *tally)
{
    const struct lanebus_losses *losses = &round->losses;
    bool lossy = round->stage->book->accounts[index].lossy;
    uint64_t dropped = lossy ? losses->skipped : losses->evicted;
    check_count(tally->lost_immortal, 0, dropped, "what subscription %u lost without a TTL", index);
    check_count(tally->lost, 0, dropped + losses->expired, "what subscription %u lost", index);
}

static void audit_account(const struct round *round, unsigned index, uint64_t missed_ever)
{
    struct stage *stage = round->stage;
    struct account *account = &stage->book->accounts[index];
    uint64_t missed = missed_ever - account->missed_before;
    account->missed_before = missed_ever;
    struct tally tally = { .finished = account->anonymous, .maybe_finished = account->anonymous };
    for (unsigned seat = 0; seat < SEATS; seat++)
        tally_seat(&tally, stage->book, index, seat);
    if (began_before_round(account)) /* the channel's counts, checked above, settle all doubt */
        tally.due = tally.maybe_due = round->sent + round->losses.discarded;
    check_causes(round, index, &tally);

    uint64_t least = tally.due - MIN(tally.due, tally.maybe_finished);
    check_count(tally.finished, 0, tally.maybe_due, "what subscription %u got", index);
    uint64_t most = tally.maybe_due - tally.finished;
    /* A worker that is killed as it passes over lost messages may have those counted twice. */
    uint64_t twice = MIN(missed - MIN(missed, most),
                         account->killed_workers * (round->losses.evicted + round->losses.expired));
    stage->totals->counted_twice += twice;
    most += twice;
    check_count(missed, least, most, "subscription %u (lossy %d) got %" PRIu64 "; its `missed`",
                index, account->lossy, tally.finished);

    /* Of several workers, one may still be counting when another gets the closing message. */
    if (index >= MAX_SHARED || stage->plan.workers == 1)
        check_count(account->told_missed, account->killed_workers ? 0 : missed, missed,
                    "the sum of `missed` on the messages of subscription %u", index);

    stage->totals->accounts++;
    stage->totals->exact_accounts += least == most && !twice;
    stage->totals->delivered += tally.finished;
    stage->totals->redelivered += tally.redelivered;
    stage->totals->missed += missed;
}

static uint64_t missed_in_stat(const struct lanebus_channel_stat *stat, pid_t pid)
{
    for (size_t i = 0; i < stat->subscription_count; i++)
        for (size_t k = 0; k < stat->subscriptions[i].consumer_count; k++)
            if (stat->subscriptions[i].consumers[k].pid == pid)
                return stat->subscriptions[i].missed;
    fail_with("stat does not list the consumer with pid %d", pid);
}

void audit_round(struct stage *stage, const struct lanebus_channel_stat *stat)
{
    struct totals *totals = stage->totals;
    struct round round = { .stage = stage, .sent = stat->sent - stage->sent_before };
#define TAKE(cause)                                                                                \
    (totals->losses.cause += round.losses.cause = stat->losses.cause - stage->losses_before.cause)
    TAKE(unheard), TAKE(rejected), TAKE(discarded), TAKE(evicted), TAKE(expired), TAKE(skipped);
    stage->sent_before = stat->sent;
    stage->losses_before = stat->losses;
    check(!stat->journal_error && !stat->journal_was_damaged, "the journal has failed");
    audit_channel(&round);

    for (unsigned i = 0; i < stage->actor_count; i++) {
        const struct actor *actor = &stage->actors[i];
        if (actor->produces)
            continue;
        uint64_t missed = missed_in_stat(stat, actor->child->pid);
        bool is_alone = actor->index >= MAX_SHARED || stage->plan.workers == 1;
        check_count(actor->desk->missed, is_alone ? missed : 0, missed,
                    "lanebus_consumer_missed() of subscription %u", actor->index);
        if (i == 0 || actor[-1].index != actor->index)
            audit_account(&round, actor->index, missed);
    }
    totals->rounds++;
    totals->sent += round.sent;
    totals->in_doubt += round.fates[IN_DOUBT];
}

#include "daemon/warden.h"

#include <search.h>

#include "daemon/blame.h"
#include "daemon/dead_letter.h"
#include "daemon/log.h"
#include "shm/bell.h"
#include "shm/lease.h"
#include "shm/subscription.h"

/* A short ack-timeout must not keep an idle daemon busy. */
#define REVIEW_PAUSE_MIN_NS (20 * NS_PER_MS)
#define REVIEW_PAUSE_MAX_NS NS_PER_S

/* A review goes on in a later turn after this many leases, or this many that it has changed. */
#define SLICE_LEASES  2048
#define SLICE_CHANGES 64

/* Confirms a TAKING lease if it won its message. Returns its word. */
static uint64_t resolve(const struct channel *channel, const struct lease_scan *scan)
{
    struct leased leased;
    if (lease_state(scan->word) == LEASE_TAKING && lease_read(channel, scan, &leased))
        lease_confirm_named(
            channel, leased.subscription, leased.ring,
            load_acquire(&channel_cursor(channel, leased.subscription, leased.ring)->seq));
    return load_acquire(&scan->lease->word);
}

void warden_bury(const struct member *consumer)
{
    struct channel *channel = &consumer->hosted->channel;
    struct blame blame = blame_begin(channel, consumer->identity, LANEBUS_FAILED_GONE);
    /* All of them: it may have died between claiming one and setting its bit. */
    for (uint32_t index = 0, count = lease_backed_count(channel); index < count; index++) {
        struct lease *lease = &channel->leases[index];
        uint64_t word = load_acquire(&lease->word);
        if (lease_owner(word) != consumer->slot || lease_state(word) == LEASE_FREE ||
            lease_state(word) > LEASE_HELD)
            continue;
        /* A cursor that no longer names it was moved by a peer who confirmed it, if it had won. */
        word = resolve(channel, &(struct lease_scan){ .lease = lease, .word = word });
        if (lease_state(word) != LEASE_HELD) {
            lease_drop(channel, index, word);
        } else if (consumer->subscriber->is_shared) {
            blame_for(&blame, load_relaxed(&lease->ring));
            lease_return(channel, lease, word);
        }
    }
}

static bool is_held_by_consumer(const struct channel *channel, struct leased message)
{
    struct leased other;
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        if (lease_read(channel, &scan, &other) && other.seq == message.seq &&
            other.ring == message.ring && other.subscription == message.subscription &&
            (lease_owner(scan.word) != LEASE_OWNER_DAEMON || lease_state(scan.word) != LEASE_HELD))
            return true;
    return false;
}

void warden_finish_interrupted(struct hosted *hosted)
{
    const struct channel *channel = &hosted->channel;
    struct leased leased;
    unsigned copies = 0; /* more than one is a stray write, and each would cost a scan */
    for (uint32_t index = 0, count = lease_backed_count(channel); index < count; index++) {
        struct lease_scan scan = { .lease = &channel->leases[index],
                                   .word = load_acquire(&channel->leases[index].word) };
        if (lease_owner(scan.word) != LEASE_OWNER_DAEMON || lease_state(scan.word) == LEASE_FREE ||
            lease_state(scan.word) > LEASE_HELD)
            continue;
        /* It is a revocation's copy, and stays if the original is gone: that may be revoked. */
        if (lease_read(channel, &scan, &leased) &&
            (copies++ || !is_held_by_consumer(channel, leased)))
            lease_return(channel, scan.lease, scan.word);
        else
            lease_drop(channel, index, scan.word);
    }
}

/* What one slice of a review of a channel's leases has found. */
struct findings {
    int64_t now, next_deadline;
    bool has_returned, has_parked, is_finished;
    unsigned settled;
};

void warden_detach(struct hosted *hosted, struct member *consumer)
{
    log_event(LOG_WARNING, "consumer-detached", hosted->channel.name,
              "consumer \"%s\" (pid %d) of channel \"%s\" passed its ack-timeout, and is detached",
              consumer->identity.label, consumer->identity.pid, hosted->channel.name);
    consumer->is_detached = true;
    member_record(consumer);
    STOP_POINT(detach_in_ledger);
    consumer_announce(&hosted->channel, consumer->slot, CONSUMER_DETACHED);
    if (!consumer->subscriber->is_shared)
        subscriber_fail(hosted, consumer->subscriber, LANEBUS_FAILED_LATE);
}

static void review_held(struct hosted *hosted, const struct lease_scan *scan, uint32_t ring,
                        struct findings *findings)
{
    struct channel *channel = &hosted->channel;
    const struct lanebus_settings *settings = hosted->settings;
    uint64_t word = resolve(channel, scan);
    struct member *consumer = table_get(&hosted->members[CONSUMER], lease_owner(word));
    if (lease_state(word) != LEASE_HELD || !consumer || !consumer->subscriber)
        return;

    /* It was taken before the setting was made, or its consumer stopped before storing one. */
    int64_t deadline = NEVER, from_now = findings->now + settings->ack_timeout_ms * NS_PER_MS;
    if (settings->ack_timeout_ms &&
        atomic_compare_exchange_strong(&scan->lease->deadline, &deadline, from_now))
        deadline = from_now;
    if (deadline > findings->now && !consumer->is_detached) {
        findings->next_deadline = MIN(findings->next_deadline, deadline);
        return;
    }

    findings->has_returned = true;
    findings->settled++;
    if (!consumer->is_detached && settings->confirm &&
        settings->on_failure == LANEBUS_FAILURE_DETACH) {
        warden_detach(hosted, consumer);
        findings->next_deadline = findings->now; /* its other leases go too */
    }
    if (channel_subscription_holds(channel, consumer->subscriber->slot)) {
        struct blame blame = blame_begin(channel, consumer->identity, LANEBUS_FAILED_LATE);
        blame_for(&blame, ring);
        if (lease_revoke(channel, scan->lease, word, &hosted->lease_hint) == LEASE_SPENT)
            findings->next_deadline = findings->now;
    }
}

static void park(struct hosted *hosted, const struct lease_scan *scan, struct leased leased)
{
    const struct subscriber *subscriber = subscriber_at(hosted, leased.subscription);
    if (subscriber) {
        struct blame blame =
            blame_begin(&hosted->channel, subscriber->identity, LANEBUS_FAILED_SPENT);
        blame_for_loss(&blame, leased.ring, leased.seq + 1);
    }
    lease_change(scan->lease, scan->word, LEASE_PARKED);
}

/* Consumers drop these too, but there may be none. */
static bool drop_if_expired(const struct channel *channel, const struct lease_scan *scan,
                            struct leased leased, int64_t now)
{
    if (load_relaxed(&scan->lease->expiry_s) > now / NS_PER_S)
        return false;
    channel_mark_lost(channel, leased.ring, leased.seq + 1);
    if (!lease_drop(channel, scan->index, scan->word))
        return false;
    atomic_fetch_add(&channel->subscriptions[leased.subscription].expired, 1);
    atomic_fetch_add(&channel->subscriptions[leased.subscription].missed, 1);
    return true;
}

/* Whoever returned a message may have halted before saying so. Returns whether anyone listens. */
static bool remind(const struct hosted *hosted, uint32_t subscription)
{
    const struct subscriber *subscriber = subscriber_at(hosted, subscription);
    if (!subscriber || !subscriber->consumer_count)
        return false;
    atomic_fetch_add(&hosted->channel.subscriptions[subscription].returns, RETURNS_UNNAMED);
    return true;
}

static void review_lease(struct hosted *hosted, const struct lease_scan *scan, int64_t expiry_now,
                         struct findings *findings)
{
    struct channel *channel = &hosted->channel;
    struct leased leased;
    if (!lease_read(channel, scan, &leased))
        return;
    enum lease_state state = lease_state(scan->word);
    if (state <= LEASE_HELD)
        review_held(hosted, scan, leased.ring, findings);
    else if (state == LEASE_SPENT)
        park(hosted, scan, leased);
    else if (state == LEASE_RETURNED && drop_if_expired(channel, scan, leased, expiry_now))
        findings->settled++;
    else if (state == LEASE_RETURNED)
        findings->has_returned |= remind(hosted, leased.subscription);
    findings->settled += state == LEASE_SPENT;
    findings->has_parked |= state >= LEASE_SPENT;
}

static struct findings review_slice(struct registry *registry, struct hosted *hosted, int64_t now)
{
    struct lease_scan *scan = &hosted->review.scan, start = *scan;
    struct findings findings = { .now = now, .next_deadline = NEVER };
    int64_t expiry_now = clock_ns(EXPIRY_CLOCK);
    for (unsigned seen = 0; seen < SLICE_LEASES && findings.settled < SLICE_CHANGES &&
                            !(findings.is_finished = !lease_next(&hosted->channel, scan));
         seen++)
        review_lease(hosted, scan, expiry_now, &findings);

    if (findings.has_parked && hosted->settings->dead_letter[0]) {
        uint32_t last = scan->index;
        findings.settled += dead_letter_move_parked(registry, hosted, &start, last);
        if (start.index < last) {
            *scan = start;
            findings.is_finished = false;
        }
    }
    return findings;
}

static void go_on_reviewing(struct registry *registry, struct hosted *hosted, int64_t now)
{
    struct channel *channel = &hosted->channel;
    struct lease_review *review = &hosted->review;
    int64_t timeout_ns = hosted->settings->ack_timeout_ms * NS_PER_MS;
    if (!review->scan.lease)
        review->next_deadline = NEVER;
    struct findings findings = review_slice(registry, hosted, now);
    review->next_deadline = MIN(review->next_deadline, findings.next_deadline);
    if (findings.has_returned)
        bell_wake_consumers(channel);
    if (findings.settled && !hosted_has_members(hosted))
        registry_review_later(hosted);
    else if (findings.settled)
        bell_wake_producers(channel);
    if (!findings.is_finished) {
        registry_review_leases_by(registry, hosted, now);
        return;
    }

    /* A lease that is taken from now on has a whole ack-timeout ahead of it. */
    bool can_time_out = timeout_ns && hosted->members[CONSUMER].count;
    int64_t pause = can_time_out ? MIN(MAX(timeout_ns, REVIEW_PAUSE_MIN_NS), REVIEW_PAUSE_MAX_NS)
                                 : REVIEW_PAUSE_MAX_NS;
    review->scan = (struct lease_scan){ 0 };
    registry_review_leases_by(registry, hosted,
                              MIN(now + pause, MAX(review->next_deadline, now + NS_PER_MS)));
}

void warden_review(struct registry *registry, struct hosted *hosted)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    hosted->review.next_deadline = now; /* one that is under way may have passed the news */
    if (hosted->leases_due)
        go_on_reviewing(registry, hosted, now);
}

int64_t warden_review_due(struct registry *registry, int64_t deadline)
{
    struct circle *head = &registry->leasing;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < registry->leases_due)
        return registry->leases_due;
    registry->leases_due = NEVER;
    for (struct circle *link = head->next; link != head; link = link->next) {
        struct hosted *hosted = (struct hosted *)((char *)link - offsetof(struct hosted, leasing));
        /* Those that are nearly due go along, so that many channels share one wake-up. */
        if (hosted->leases_due >
            now + (hosted->settings->ack_timeout_ms ? 0 : REVIEW_PAUSE_MAX_NS / 2)) {
            registry->leases_due = MIN(registry->leases_due, hosted->leases_due);
            continue;
        }
        go_on_reviewing(registry, hosted, now);
        if (clock_ns(CLOCK_MONOTONIC) >= deadline) { /* the next turn starts after this one */
            remque(head);
            insque(head, link);
            return registry->leases_due = now;
        }
    }
    return registry->leases_due;
}

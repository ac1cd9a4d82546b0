#include "shm/confirmation.h"

#include "shm/lease.h"
#include "shm/subscription.h"

#define ANY_SUBSCRIPTION NO_SUBSCRIPTION

static uint64_t sent_in(const struct writer *writer, unsigned lane)
{
    return tail_position(&writer->tails[lane]).seq;
}

void confirmation_restart(struct confirmation *confirmation, const struct writer *writer)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        confirmation->since[lane] = sent_in(writer, lane);
    confirmation->failures_seen = load_acquire(&writer->channel->failures[writer->slot].count);
}

static bool has_yet_to_take(const struct confirmation *confirmation, const struct writer *writer,
                            uint32_t subscription)
{
    const struct channel *channel = writer->channel;
    if (!channel_subscription_holds(channel, subscription))
        return false;
    for (unsigned lane = 0; lane < LANES; lane++) {
        const struct tail *tail = &writer->tails[lane];
        uint64_t sent = sent_in(writer, lane);
        if (sent > confirmation->since[lane] &&
            cursor_load(channel, subscription, tail->number, sent).seq < sent &&
            load_acquire(&channel_ring(channel, tail->number)->floor) < sent)
            return true;
    }
    return false;
}

/* After the cursors, since a lease is written before its cursor moves. */
static bool has_yet_to_settle(const struct confirmation *confirmation, const struct writer *writer,
                              uint32_t subscription)
{
    const struct channel *channel = writer->channel;
    uint64_t moves = lease_moves(channel);
    struct leased leased;
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        if (lease_read(channel, &scan, &leased) && lease_state(scan.word) != LEASE_PARKED &&
            leased.ring / LANES == writer->slot &&
            leased.seq >= confirmation->since[leased.ring % LANES] &&
            (subscription == ANY_SUBSCRIPTION || leased.subscription == subscription))
            return true;
    return lease_moves(channel) != moves;
}

uint64_t confirmation_last_unheld(const struct channel *channel, uint32_t ring, uint64_t end)
{
    for (uint32_t i = 0; i < channel_subscription_slots(channel); i++)
        if (channel_subscription_holds(channel, i))
            end = MIN(end, cursor_start(cursor_load(channel, i, ring, end)));
    return load_acquire(&channel->outcomes[ring].taken) < end ? end : 0;
}

int confirmation_check(const struct confirmation *confirmation, const struct writer *writer)
{
    const struct channel *channel = writer->channel;
    for (uint32_t i = 0; i < channel_subscription_slots(channel); i++)
        if (has_yet_to_take(confirmation, writer, i))
            return -EAGAIN;
    if (has_yet_to_settle(confirmation, writer, ANY_SUBSCRIPTION))
        return -EAGAIN;

    for (unsigned lane = 0; lane < LANES; lane++) {
        uint32_t ring = writer->tails[lane].number;
        uint64_t since = confirmation->since[lane], sent = sent_in(writer, lane);
        if (sent > since && (confirmation_last_unheld(channel, ring, sent) > since ||
                             load_acquire(&channel->outcomes[ring].lost) > since))
            return -ECOMM;
    }
    return 0;
}

size_t confirmation_failures(const struct confirmation *confirmation, const struct writer *writer,
                             struct lanebus_failure *failures, size_t capacity)
{
    const struct failure_log *log = &writer->channel->failures[writer->slot];
    uint64_t end = load_acquire(&log->count);
    size_t count = MIN(MIN(end - confirmation->failures_seen, FAILURES_KEPT), capacity);
    for (size_t i = 0; i < count; i++) {
        failures[i] = log->latest[(end - count + i) % FAILURES_KEPT];
        failures[i].label[LANEBUS_LABEL_MAX] = '\0';
    }
    return count;
}

size_t confirmation_pending(const struct confirmation *confirmation, const struct writer *writer,
                            struct lanebus_failure *failures, size_t capacity)
{
    size_t count = 0;
    for (uint32_t i = 0; i < channel_subscription_slots(writer->channel) && count < capacity; i++) {
        if (has_yet_to_take(confirmation, writer, i) ||
            has_yet_to_settle(confirmation, writer, i)) {
            failures[count] = subscription_identity(writer->channel, i);
            failures[count++].cause = LANEBUS_FAILED_PENDING;
        }
    }
    return count;
}

#include "shm/admission.h"

#include <inttypes.h>
#include <string.h>

#include "shm/eviction.h"

void admission_init(struct admission *admission, struct channel *channel, uint32_t slot,
                    struct carver *memory)
{
    *admission = (struct admission){ .epoch = UINT64_MAX, .slot = &channel->slots[slot] };
    census_init(&admission->census, channel, channel->geometry.max_producers, memory);
}

struct lanebus_qos admission_default_qos(const struct channel *channel)
{
    uint64_t priority = load_relaxed(&channel->header->priority);
    uint64_t ttl_ms = load_relaxed(&channel->header->ttl_ms);
    return (struct lanebus_qos){ .priority = (int)MIN(priority, LANEBUS_PRIORITY_MAX),
                                 .ttl_ms = (int64_t)MIN(ttl_ms, LANEBUS_TTL_MAX_MS) };
}

void admission_reload(struct admission *admission)
{
    const struct channel *channel = admission->census.channel;
    const struct channel_header *header = channel->header;
    admission->epoch = load_acquire(&channel->signals->epoch);
    admission->budget = (struct position){ 0 };
    admission->settings = (struct live_settings){
        .when_full = load_relaxed(&header->when_full),
        .reserve = load_relaxed(&header->reserve),
        .qos = admission_default_qos(channel),
        .heard = load_relaxed(&header->history) ||
                 channel_count_subscriptions(channel, SUBSCRIPTION_READY),
        .deleted = load_relaxed(&header->deleted),
    };
}

/* The sum of a slot's tails, as of the census. */
static struct position sent_by(const struct census *census, size_t slot)
{
    struct position sent = { 0 };
    for (size_t ring = slot * LANES; ring < (slot + 1) * LANES; ring++) {
        sent.seq += census->counts[ring].tail.seq;
        sent.bytes += census->counts[ring].tail.bytes;
    }
    return sent;
}

/* Adds up the unspent budgets of the other producers, and returns how many of them are open. */
static uint32_t sum_claims(const struct admission *admission, struct position *claimed)
{
    const struct channel *channel = admission->census.channel;
    uint32_t others = 0, slots = channel_producer_slots(channel);
    for (uint32_t i = 0; i < slots; i++) {
        const struct producer_slot *slot = &channel->slots[i];
        if (slot == admission->slot || !load_relaxed(&slot->open))
            continue;
        others++;
        if (load_acquire(&slot->claim_epoch) != admission->epoch)
            continue;
        struct position claim = position_load(&slot->claim), sent = sent_by(&admission->census, i);
        if (claim.seq > sent.seq) {
            claimed->seq += claim.seq - sent.seq;
            claimed->bytes += excess(claim.bytes, sent.bytes);
        }
    }
    return others;
}

/* Widens the budget from one message to a share of the room. */
static void take_budget(struct admission *admission, struct position room, uint32_t others,
                        uint64_t grants)
{
    struct channel *channel = admission->census.channel;
    /* Half stays unclaimed, so that claims are seldom voided. */
    uint32_t shares = others ? 2 * (others + 1) : 1;
    struct position budget = { room.seq / shares,
                               MAX(room.bytes / shares, admission->budget.bytes) };
    if (budget.seq <= 1 || budget.bytes > room.bytes)
        return;

    struct position sent = sent_by(&admission->census, admission->slot - channel->slots);
    position_publish(&admission->slot->claim,
                     (struct position){ sent.seq + budget.seq, sent.bytes + budget.bytes });
    store_release(&admission->slot->claim_epoch, admission->epoch);
    if (atomic_compare_exchange_strong(&channel->header->grants, &grants, grants + 1))
        admission->budget = budget;
}

static int apply_policy(struct admission *admission, const struct demand *demand)
{
    struct census *census = &admission->census;
    int r = evict_expired(census, &admission->slot->expired, &admission->first_expiry);
    if (r < 0 || demand_fits(demand, census, (struct position){ 0 }))
        return r;

    switch (admission->settings.when_full) {
    case LANEBUS_FULL_OLDEST:
        return evict_oldest(census, demand, &admission->slot->evicted);
    case LANEBUS_FULL_LOWEST:
        return evict_lowest(census, demand, &admission->slot->evicted);
    case LANEBUS_FULL_NEWEST:
        return LANEBUS_DISCARDED;
    case LANEBUS_FULL_REJECT:
        return -ENOBUFS;
    default:
        return -EAGAIN;
    }
}

int admission_request(struct admission *admission, unsigned lane, size_t size)
{
    if (admission->budget.seq > 0 && admission->budget.bytes >= size)
        return 0;

    struct census *census = &admission->census;
    struct channel *channel = census->channel;
    const struct demand demand = { lane, size, admission->settings.reserve };
    uint64_t grants = load_acquire(&channel->header->grants);
    admission->budget = (struct position){ 0 };
    int r = census_take(census);
    if (r == 0 && !demand_fits(&demand, census, (struct position){ 0 }))
        r = apply_policy(admission, &demand);
    if (r != 0)
        return r;

    struct position claimed = { 0 };
    uint32_t others = sum_claims(admission, &claimed);
    admission->budget = (struct position){ 1, size };
    if (demand_fits(&demand, census, claimed)) {
        take_budget(admission, demand_room(&demand, 0, census, claimed), others, grants);
    } else if (claimed.seq > 0) {
        /* What they spent since the census can be many messages, so it has to be taken again. */
        atomic_fetch_add(&channel->signals->epoch, 1);
        return -ERESTART;
    }
    return 0;
}

int admission_refuse(struct admission *admission, int code)
{
    const struct census *census = &admission->census;
    const struct channel *channel = census->channel;
    counter_add(&admission->slot->rejected, 1);

    const struct subscription *slowest = &channel->subscriptions[census_slowest(census)];
    char label[sizeof slowest->label] = { 0 };
    memcpy(label, slowest->label, sizeof label - 1);
    return error_set(code,
                     "channel \"%s\" is full, with %" PRIu64 " of %" PRIu64 " messages and %" PRIu64
                     " of %" PRIu64 " bytes; its slowest consumer is \"%s\" (pid %d)",
                     channel->name, census->total.seq, channel->geometry.max_messages,
                     census->total.bytes, channel->geometry.max_bytes, label,
                     load_relaxed(&slowest->pid));
}

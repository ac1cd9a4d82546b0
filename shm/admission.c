#include "shm/admission.h"

#include <inttypes.h>
#include <stdio.h>

#include "shm/cursor.h"
#include "shm/eviction.h"
#include "shm/subscription.h"

COLD void admission_init(struct admission *admission, struct channel *channel, uint32_t slot,
                         struct carver *memory)
{
    *admission = (struct admission){ .slot = &channel->slots[slot] };
    census_init(&admission->census, channel, channel->geometry.max_producers, memory);
}

struct lanebus_qos admission_default_qos(const struct channel *channel)
{
    uint64_t priority = load_relaxed(&channel->header->priority);
    uint64_t ttl_ms = load_relaxed(&channel->header->ttl_ms);
    return (struct lanebus_qos){ .priority = (int)MIN(priority, LANEBUS_PRIORITY_MAX),
                                 .delivery_mode = channel->geometry.journals ? LANEBUS_PERSISTENT
                                                                             : LANEBUS_TRANSIENT,
                                 .ttl_ms = (int64_t)MIN(ttl_ms, LANEBUS_TTL_MAX_MS) };
}

COLD void admission_reload(struct admission *admission)
{
    const struct channel *channel = admission->census.channel;
    const struct channel_header *header = channel->header;
    uint64_t epoch = load_acquire(&channel->signals->epoch);
    if (epoch != admission->epoch) {
        /* Whoever raised it may have stopped before closing the gates. */
        atomic_fetch_add(&channel->signals->tickets, 1);
        full_fence_after_rmw(); /* [started] partner: transaction_start() */
    }
    admission->epoch = epoch;
    admission_forget(admission);
    admission->settings = (struct live_settings){
        .when_full = load_relaxed(&header->when_full),
        .reserve = load_relaxed(&header->reserve),
        .qos = admission_default_qos(channel),
        .heard = load_relaxed(&header->history) ||
                 subscription_any_listens(channel, admission->settings.heard),
        .served = channel_count_consumers(channel, CONSUMER_READY | CONSUMER_SERVES),
        .journal_error = MIN(load_relaxed(&header->journal_error), 0),
        .deleted = load_relaxed(&header->deleted),
    };
}

/* What the other producers may store beyond the census. */
struct rivals {
    uint32_t count;
    struct position use; /* their sends since the census, and their unspent budgets */
    bool have_budgets;
};

/* The sum of a slot's tails, in the census and now. */
static void sum_tails(const struct census *census, uint32_t slot, struct position *counted,
                      struct position *now)
{
    const struct producer_slot *producer = &census->channel->slots[slot];
    for (uint32_t lanes = channel_lanes(producer); lanes; lanes &= lanes - 1) {
        unsigned lane = __builtin_ctz(lanes);
        position_add(counted, census_count(census, slot * LANES + lane)->tail);
        position_add(now, position_load(&producer->rings[lane].tail));
    }
}

static struct rivals survey_rivals(const struct admission *admission)
{
    const struct channel *channel = admission->census.channel;
    struct rivals rivals = { 0 };
    for (uint32_t i = 0, slots = channel_producer_slots(channel); i < slots; i++) {
        const struct producer_slot *slot = &channel->slots[i];
        if (slot == admission->slot)
            continue;
        bool is_open = load_acquire(&slot->open);
        struct position claim = { 0 }, counted = { 0 }, bound = { 0 };
        uint64_t claim_epoch = load_acquire(&slot->claim_epoch);
        /* One from the future is a stray write, which no new epoch would void. */
        if (is_open && claim_epoch - admission->epoch <=
                           load_relaxed(&channel->signals->epoch) - admission->epoch)
            claim = position_load(&slot->claim);
        sum_tails(&admission->census, i, &counted, &bound);
        if (claim.seq > bound.seq) {
            bound = (struct position){ claim.seq, bound.bytes + lead(claim.bytes, bound.bytes) };
            rivals.have_budgets = true;
        }
        position_add(&rivals.use, position_between(counted, bound));
        rivals.count += is_open;
    }
    return rivals;
}

static void publish_claim(struct admission *admission, struct position claim)
{
    const struct census *census = &admission->census;
    sum_tails(census, admission->slot - census->channel->slots, &(struct position){ 0 }, &claim);
    atomic_thread_fence(memory_order_release); /* partner: count_transactions() */
    position_publish(&admission->slot->claim, claim);
    STOP_POINT(claim_written);
    store_release(&admission->slot->claim_epoch, admission->epoch);
    full_fence(); /* [claimed] partner: this same fence in another producer */
    STOP_POINT(claim_published);
}

/* Widens the budget from one message to a share of the room. */
static void take_budget(struct admission *admission, const struct demand *demand,
                        struct rivals rivals)
{
    const struct census *census = &admission->census;
    struct position room = demand_room(demand, 0, load_with(census, rivals.use));
    /* Half stays unclaimed, so that claims are seldom voided. */
    uint32_t margin = rivals.count + 1, shares = rivals.count ? 2 * margin : 1;
    struct position budget = { room.seq / shares, MAX(room.bytes / shares, demand->size) };
    if (budget.seq <= 1 || budget.bytes * margin > room.bytes)
        return;

    publish_claim(admission, budget);
    room = demand_room(demand, 0, load_with(census, survey_rivals(admission).use));
    /* The margin is for sends in progress, which no survey can see. */
    if (budget.seq * margin <= room.seq && budget.bytes * margin <= room.bytes)
        admission->budget = budget;
}

static int apply_policy(struct admission *admission, const struct demand *demand)
{
    struct census *census = &admission->census;
    int r = evict_expired(census, &admission->slot->expired, &admission->first_expiry);
    if (r < 0 || demand_fits_now(demand, census))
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

/* A dropped message lives on in any lease, and only the laggard's would show in its cursor. */
static bool others_may_lease(const struct channel *channel, uint32_t laggard)
{
    bool is_leased = load_relaxed(&channel->states[laggard]) & SUBSCRIPTION_LEASED;
    return channel_count_subscriptions(channel, SUBSCRIPTION_LEASED) > is_leased;
}

static void try_to_rotate(struct admission *admission, const struct demand *demand)
{
    const struct census *census = &admission->census;
    const struct channel *channel = census->channel;
    uint32_t ring = (admission->slot - channel->slots) * LANES + demand->lane;
    struct ring *shared = channel_ring(channel, ring);
    const struct ring_count *count = census_count(census, ring);
    bool next_would_fit = admission->budget.seq > 1 && admission->budget.bytes >= 2 * demand->size;
    if (admission->settings.when_full != LANEBUS_FULL_OLDEST || next_would_fit ||
        channel->geometry.confirm || load_relaxed(&shared->has_ttl) || census->total.seq == 0 ||
        census->total.seq != census_stored(count).seq || others_may_lease(channel, count->laggard))
        return;

    struct rotation rotation = {
        .tail = &shared->tail,
        .floor = &shared->floor,
        .front = &census_walkers(census, ring)->first,
        .capacity = demand_room(demand, demand->lane, (struct load){ .total = { 0 } }),
        .size_limit = MIN(channel_unit_size(channel), channel->geometry.max_message_size) + 1,
        .cursor = &channel_cursor(channel, count->laggard, ring)->seq,
    };
    rotation.cursor_word = load_acquire(rotation.cursor);
    if (rotation.front->at && rotation.front->position.seq == count->front.seq &&
        channel_subscription_holds(channel, count->laggard) &&
        cursor_seq(rotation.cursor_word, count->front.seq) <= count->front.seq) {
        admission->rotation = rotation;
        admission->budget = (struct position){ 1, demand->size }; /* the rest is the rotation's */
    }
}

int admission_request(struct admission *admission, unsigned lane, size_t size)
{
    if (admission_covers(admission, size))
        return 0;

    struct census *census = &admission->census;
    struct channel *channel = census->channel;
    const struct demand demand = { lane, size, admission->settings.reserve, &channel->geometry };

    admission_forget(admission);
    bool surely_fits = census->has_many_leases && census_overestimate(census) > 0 &&
                       demand_fits_now(&demand, census);
    int r = surely_fits ? 0 : census_take(census);
    bool was_full = r == 0 && !demand_fits_now(&demand, census);
    if (was_full) {
        r = apply_policy(admission, &demand);
        if (r == 0 && census->has_leases) /* what it dropped may live on in a lease */
            r = -ERESTART;
    }
    if (r != 0)
        return r;

    STOP_POINT(room_found);
    struct rivals rivals = survey_rivals(admission);
    admission->budget = (struct position){ 1, size };
    if (demand_fits(&demand, load_with(census, rivals.use))) {
        take_budget(admission, &demand, rivals);
        if (was_full && rivals.count == 0 && rivals.use.seq == 0)
            try_to_rotate(admission, &demand);
    } else if (rivals.have_budgets) {
        /* What they spent since the census can be many messages, so it has to be taken again. */
        channel_new_epoch(channel);
        return -ERESTART;
    }
    return 0;
}

static bool all_fit(const struct admission *admission, const struct position amounts[LANES],
                    struct position claimed)
{
    const struct census *census = &admission->census;
    const struct demand limits = { .reserve = admission->settings.reserve,
                                   .geometry = &census->channel->geometry };
    struct load load = load_with(census, claimed);
    for (unsigned lane = 0; lane < LANES; lane++) {
        struct position room = demand_room(&limits, lane, load);
        if (amounts[lane].seq > room.seq || amounts[lane].bytes > room.bytes)
            return false;
        position_add(&load.total, amounts[lane]);
    }
    return true;
}

int admission_request_all(struct admission *admission, const struct position amounts[LANES])
{
    struct census *census = &admission->census;
    const struct position none = { 0 };
    admission_forget(admission);
    int r = census_take(census);
    if (r == 0 && !all_fit(admission, amounts, none) &&
        (r = evict_expired(census, &admission->slot->expired, &admission->first_expiry)) == 0)
        r = census_take(census);
    if (r < 0 || !all_fit(admission, amounts, none))
        return r < 0 ? r : -ENOBUFS;

    /* It can be large and slow, so it is claimed like a budget. */
    struct position claim = none;
    for (unsigned lane = 0; lane < LANES; lane++)
        position_add(&claim, amounts[lane]);
    publish_claim(admission, claim);
    struct rivals rivals = survey_rivals(admission);
    if (all_fit(admission, amounts, rivals.use))
        return 0;
    if (rivals.have_budgets)
        channel_new_epoch(census->channel);
    return -ERESTART;
}

COLD int admission_probe(struct admission *admission, unsigned lane, size_t size)
{
    struct census *census = &admission->census;
    const struct demand demand = { lane, size, admission->settings.reserve,
                                   &census->channel->geometry };
    int r = census_take(census);
    if (r == 0 && !demand_fits_now(&demand, census))
        r = evict_expired(census, &admission->slot->expired, &admission->first_expiry);
    return r < 0 ? r : demand_fits_now(&demand, census);
}

void admission_count_discard(struct admission *admission)
{
    struct channel *channel = admission->census.channel;
    atomic_fetch_add(&channel->header->discarded, 1);
    full_fence_after_rmw(); /* [claimed] partner: publish_claim(), before a look at the count */
    STOP_POINT(discard_counted);
    admission_forget(admission);
    if (survey_rivals(admission).have_budgets)
        channel_new_epoch(channel);
}

COLD int admission_refuse(struct admission *admission, int code)
{
    const struct census *census = &admission->census;
    const struct channel *channel = census->channel;
    counter_add(&admission->slot->rejected, 1);
    PROBE_DISCARD(channel, "rejected", 1);

    struct lanebus_failure slowest = subscription_identity(channel, census_slowest(census));
    char pid[32] = "";
    if (slowest.pid)
        snprintf(pid, sizeof pid, " (pid %d)", slowest.pid);
    return error_set(code,
                     "channel \"%s\" is full, with %" PRIu64 " of %" PRIu64 " messages and %" PRIu64
                     " of %" PRIu64 " bytes; its slowest %s is \"%s\"%s",
                     channel->name, census->total.seq, channel->geometry.max_messages,
                     census->total.bytes, channel->geometry.max_bytes,
                     slowest.consumer ? "consumer" : "subscription", slowest.label, pid);
}

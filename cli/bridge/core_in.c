/* Feeds a transient channel from core NATS. That has no back-pressure: while the channel is full,
 * messages wait in a bounded buffer, and the rest are counted. */
#include <string.h>

#include "cli/bridge/arrival.h"

enum {
    BURST = 256,
    BUFFER_MESSAGES = 256 * 1024,
    BUFFER_BYTES = 64 * 1024 * 1024,
    ORIGINS_MAX = 1024,
    PING_TIMEOUT_MS = 1000,
};

struct core_in {
    natsSubscription *subscription;
    int64_t drops_counted; /* those of its buffer that are in the tally */
    struct origin {
        char bus[BRIDGE_WORD_MAX + 1];
        uint64_t number; /* of its latest message */
    } origins[ORIGINS_MAX];
    size_t origin_count;
};

/* A number that falls is that of a bridge that has started again. */
static void count_gap(struct link *link, const struct arrival *arrival)
{
    struct core_in *in = link->state;
    struct origin *origin = in->origins, *end = origin + in->origin_count;
    while (origin < end && strcmp(origin->bus, arrival->origin) != 0)
        origin++;
    if (origin == in->origins + ORIGINS_MAX)
        return;
    if (origin == end)
        memcpy(in->origins[in->origin_count++].bus, arrival->origin, sizeof origin->bus);
    else if (arrival->number != origin->number + 1)
        link->tally.counts[FATE_MISSING] +=
            arrival->number - 1 - (arrival->number > origin->number ? origin->number : 0);
    origin->number = arrival->number;
}

static bool tick(struct link *link)
{
    struct core_in *in = link->state;
    int64_t dropped = 0;
    if (natsSubscription_GetDropped(in->subscription, &dropped) == NATS_OK) {
        link->tally.counts[FATE_TOO_SLOW] += (uint64_t)(dropped - in->drops_counted);
        in->drops_counted = dropped;
    }
    return link_tick(link);
}

static void store(struct link *link, natsMsg *message)
{
    struct arrival arrival = arrival_read(link, message, 0);
    if (arrival_is_own(link, &arrival))
        return;
    if (arrival.number > 0)
        count_gap(link, &arrival);
    enum arrival_result result;
    do
        result = arrival_store(link, &arrival);
    while (result == ARRIVAL_WAITS && tick(link));

    uint64_t *counts = link->tally.counts;
    counts[FATE_TOO_SLOW] += result == ARRIVAL_WAITS;
    counts[FATE_REFUSED] += result == ARRIVAL_REFUSED;
    counts[FATE_TOO_LARGE_LOST] += result == ARRIVAL_TOO_LARGE;
}

/* Stores up to `count`, but stops early if none comes in time. */
static natsStatus take(struct link *link, int count, int timeout_ms)
{
    const struct core_in *in = link->state;
    natsStatus status = NATS_OK;
    for (int i = 0; i < count && status == NATS_OK && (i == 0 || link_runs(link)); i++) {
        natsMsg *message = NULL;
        status = natsSubscription_NextMsg(&message, in->subscription, i ? 0 : timeout_ms);
        if (status == NATS_OK)
            store(link, message);
        natsMsg_Destroy(message);
    }
    bool is_harmless =
        status == NATS_TIMEOUT || status == NATS_SLOW_CONSUMER || status == NATS_NO_RESPONDERS;
    return is_harmless ? NATS_OK : status;
}

/* Stores what is in the buffer for as long as the channel keeps up, and counts the rest. */
static void drain(struct link *link)
{
    const struct core_in *in = link->state;
    uint64_t *too_slow = &link->tally.counts[FATE_TOO_SLOW];
    tick(link);
    int left = 0;
    int64_t deadline_ns = lanebus_now() + NS_PER_S / 2;
    for (uint64_t before = *too_slow;
         natsSubscription_GetPending(in->subscription, &left, NULL) == NATS_OK && left > 0 &&
         *too_slow == before && !link->bridge->failed && lanebus_now() < deadline_ns;)
        take(link, 1, 0);
    *too_slow += (uint64_t)left;
    tick(link);
}

static void carry(struct link *link)
{
    struct core_in *in = link->state;
    natsConnection *connection = link->bridge->connection;
    in->subscription = NULL;
    in->drops_counted = 0;
    natsStatus s = natsConnection_SubscribeSync(&in->subscription, connection, link->subject);
    s = s ? s : natsSubscription_SetPendingLimits(in->subscription, BUFFER_MESSAGES, BUFFER_BYTES);
    s = s ? s : natsConnection_FlushTimeout(connection, PING_TIMEOUT_MS);
    if (s == NATS_OK)
        link_ready(link);
    while (s == NATS_OK && tick(link))
        s = take(link, BURST, TICK_MS);
    link_check(link, s, "cannot receive");
    if (in->subscription)
        drain(link);
    link_unsubscribe(link, in->subscription);
}

const struct carrier core_in = { "core NATS", sizeof(struct core_in), carry };

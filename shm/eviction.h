/* Makes room in a full channel by dropping stored messages. Each drop is one CAS on one ring's
 * floor, and each call works from the latest census and keeps it up to date. */
#pragma once

#include "shm/census.h"

/* A message that asks for room, under the present `reserve` setting. */
struct demand {
    unsigned lane;
    size_t size;
    uint64_t reserve;
};

/* The room that is open to `lane` once `claimed` is stored too, below the alarm lane. The reserve
 * adds its messages, and the bytes of one largest message, for the alarm lane alone. */
static inline struct position demand_room(const struct demand *demand, unsigned lane,
                                          const struct census *census, struct position claimed)
{
    const struct geometry *g = &census->channel->geometry;
    struct position reserve = { demand->reserve, demand->reserve ? g->max_message_size : 0 };
    if (lane != ALARM_LANE) {
        reserve.seq = MIN(reserve.seq, census->lanes[ALARM_LANE].seq);
        reserve.bytes = MIN(reserve.bytes, census->lanes[ALARM_LANE].bytes);
    }
    return (struct position){
        excess(g->max_messages + reserve.seq, census->total.seq + claimed.seq),
        excess(g->max_bytes + reserve.bytes, census->total.bytes + claimed.bytes),
    };
}

static inline bool demand_fits(const struct demand *demand, const struct census *census,
                               struct position claimed)
{
    struct position room = demand_room(demand, demand->lane, census, claimed);
    return room.seq > 0 && room.bytes >= demand->size;
}

/* Drops the expired messages at the front of every ring, and finds when the next will expire. */
int evict_expired(struct census *census, _Atomic uint64_t *counter, int64_t *first_expiry);

/* Each returns 0 once the message fits; evict_lowest() returns LANEBUS_DISCARDED, and drops
 * nothing, if the lower lanes do not hold enough. */
int evict_oldest(struct census *census, const struct demand *demand, _Atomic uint64_t *counter);
int evict_lowest(struct census *census, const struct demand *demand, _Atomic uint64_t *counter);

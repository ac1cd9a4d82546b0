/* Makes room in a full channel by dropping stored messages. Each drop is one CAS on one ring's
 * floor, and each call works from the latest census and keeps it up to date. */
#pragma once

#include "shm/census.h"

/* A message that asks for room, under the present `reserve` setting. */
struct demand {
    unsigned lane;
    size_t size;
    uint64_t reserve;
    const struct geometry *geometry;
};

/* What a channel stores, and how much of that is in the alarm lane. */
struct load {
    struct position total, alarms;
};

static inline struct load load_with(const struct census *census, struct position more)
{
    struct load load = { census->total, census->lanes[ALARM_LANE] };
    position_add(&load.total, more);
    position_add(&load.alarms, census->leased[ALARM_LANE]);
    return load;
}

/* The room that is open to `lane`. The reserve adds its messages, and the bytes of one largest
 * message, for the alarm lane alone. */
static inline struct position demand_room(const struct demand *demand, unsigned lane,
                                          struct load load)
{
    const struct geometry *g = demand->geometry;
    struct position reserve = { demand->reserve, demand->reserve ? g->max_message_size : 0 };
    if (lane != ALARM_LANE) {
        reserve.seq = MIN(reserve.seq, load.alarms.seq);
        reserve.bytes = MIN(reserve.bytes, load.alarms.bytes);
    }
    return (struct position){ excess(g->max_messages + reserve.seq, load.total.seq),
                              excess(g->max_bytes + reserve.bytes, load.total.bytes) };
}

static inline bool demand_fits(const struct demand *demand, struct load load)
{
    struct position room = demand_room(demand, demand->lane, load);
    return room.seq > 0 && room.bytes >= demand->size;
}

static inline bool demand_fits_now(const struct demand *demand, const struct census *census)
{
    return demand_fits(demand, load_with(census, (struct position){ 0 }));
}

/* Drops the expired messages at the front of every ring, and finds when the next will expire. */
int evict_expired(struct census *census, struct drop_count *drops, int64_t *first_expiry);

/* Each returns 0 once the message fits, or LANEBUS_DISCARDED, and drops nothing, if all that it may
 * drop would not be enough. Leased messages stay. */
int evict_oldest(struct census *census, const struct demand *demand, struct drop_count *drops);
int evict_lowest(struct census *census, const struct demand *demand, struct drop_count *drops);

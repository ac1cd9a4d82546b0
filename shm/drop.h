/* The steps on either side of raising a ring's floor past stored messages. */
#pragma once

#include "shm/channel.h"

ALWAYS_INLINE void drop_declare(struct drop_count *drops, uint64_t at_most)
{
    store_relaxed(&drops->pending, at_most);
    STOP_POINT(drop_chosen);
}

/* `dropped` leaves out those that a peer has dropped first. */
ALWAYS_INLINE void drop_conclude(struct drop_count *drops, uint64_t dropped,
                                 struct channel_signals *signals, uint32_t ring, uint64_t floor)
{
    STOP_POINT(floor_raised);
    counter_add(&drops->counted, dropped);
    store_release(&drops->pending, 0);
    /* Unique to this drop, so a plain store is enough for consumers to notice. */
    store_release(&signals->last_drop, ring_place(ring, floor));
    STOP_POINT(drop_announced);
}

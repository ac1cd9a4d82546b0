/* Where everything lies in a channel's two objects. It follows from the fixed settings. */
#pragma once

#include "shm/layout.h"

struct geometry {
    uint64_t order, realtime;
    uint64_t max_messages, max_bytes, max_message_size;
    uint32_t max_producers, max_consumers;

    uint32_t unit_shift; /* the arena is handed out in units of 1 << unit_shift bytes */
    uint32_t units;
    uint64_t slots_offset, blocks_offset, arena_offset;
    uint64_t messages_size;
    uint64_t near_size; /* the part that is mapped at once; only stopped peers push use past it */

    uint64_t states_offset, subscriptions_offset, pins_offset, rows_offset, row_size;
    uint64_t cursors_size;
};

/* The most units in one block of a ring's chain. */
#define CHAIN_SPAN_MAX 4

/* `settings` is complete and valid. */
struct geometry geometry_from_settings(const struct lanebus_settings *settings);

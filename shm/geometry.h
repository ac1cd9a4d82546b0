/* Where everything lies in a channel's two objects. It follows from the fixed settings. */
#pragma once

#include "shm/layout.h"

struct geometry {
    uint64_t order, realtime, confirm, journals; /* the last for persist=all */
    uint64_t max_messages, max_bytes, max_message_size;
    uint32_t max_producers, max_consumers, max_subscriptions, max_leases;

    uint32_t unit_shift; /* the arena is handed out in units of 1 << unit_shift bytes */
    uint32_t units;
    uint64_t slots_offset, failures_offset, blocks_offset, arena_offset;
    uint64_t messages_size;
    uint64_t near_size; /* the part that is mapped at once; only stopped peers push use past it */

    uint64_t states_offset, consumer_states_offset, consumer_arms_offset, producer_arms_offset;
    uint64_t outcomes_offset, subscriptions_offset, consumers_offset;
    uint64_t lease_bits_offset, leases_offset, rows_offset, row_size;
    uint64_t cursors_size;
};

/* The most units in one block of a ring's chain. */
#define CHAIN_SPAN_MAX 4

/* Leases are backed, and marked in use, this many at a time. */
#define LEASE_GROUP 64

/* `settings` is complete and valid. */
struct geometry geometry_from_settings(const struct lanebus_settings *settings);

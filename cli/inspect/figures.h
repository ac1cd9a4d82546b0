/* What the views of a channel derive from its stat. */
#pragma once

#include <lanebus.h>

const char *kind_name(const struct lanebus_channel_stat *channel);
const char *lifetime_name(const struct lanebus_channel_stat *channel);

/* Summed over its subscriptions. */
struct unsettled {
    uint64_t held, parked;
};
struct unsettled unsettled_total(const struct lanebus_channel_stat *channel);

/* How many consumers one sender thread wakes. */
uint32_t block_size(const struct lanebus_channel_stat *channel, uint32_t block);

bool has_journal(const struct lanebus_channel_stat *channel);

#include "cli/inspect/figures.h"

const char *kind_name(const struct lanebus_channel_stat *channel)
{
    return channel->settings->kind == LANEBUS_QUEUE ? "queue" : "topic";
}

const char *lifetime_name(const struct lanebus_channel_stat *channel)
{
    return channel->is_static ? "static" : "dynamic";
}

struct unsettled unsettled_total(const struct lanebus_channel_stat *channel)
{
    struct unsettled total = { 0 };
    for (size_t i = 0; i < channel->subscription_count; i++) {
        total.held += channel->subscriptions[i].held;
        total.parked += channel->subscriptions[i].parked;
    }
    return total;
}

uint32_t block_size(const struct lanebus_channel_stat *channel, uint32_t block)
{
    uint32_t size = 0;
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &channel->subscriptions[i];
        for (size_t j = 0; j < subscription->consumer_count; j++)
            size += subscription->consumers[j].block == (int32_t)block;
    }
    return size;
}

bool has_journal(const struct lanebus_channel_stat *channel)
{
    return channel->settings->persist != LANEBUS_PERSIST_NONE;
}

/* Judges a channel: how much trouble it is in, and who is behind on it. */
#pragma once

#include <lanebus.h>

/* From the least urgent to the most. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_DETACHED,
    TROUBLE_PARKED,
    TROUBLE_BEHIND,
    TROUBLE_LOSING,
    TROUBLE_FULL,
    TROUBLE_JOURNAL,
};

struct diagnosis {
    enum trouble trouble;
    double fill;                                     /* 1 at the nearer of its two limits */
    const struct lanebus_subscription_stat *slowest; /* NULL if none has anything left to do */
    const struct lanebus_consumer_stat *consumer;    /* of that, the one that holds most; or NULL */
};

/* `before` has its losses at the sample before. */
struct diagnosis diagnose(const struct lanebus_channel_stat *channel,
                          const struct lanebus_losses *before);

const char *trouble_name(enum trouble trouble);

/* Negative if `a` does more than `b` to hold their channel back. */
int compare_subscriptions(const struct lanebus_subscription_stat *a,
                          const struct lanebus_subscription_stat *b);

/* For a sort that puts the larger first. */
#define LARGER_FIRST(a, b) (((a) < (b)) - ((a) > (b)))

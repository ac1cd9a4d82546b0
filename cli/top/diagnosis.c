#include "cli/top/diagnosis.h"

#include <math.h>

#include "cli/inspect/figures.h"
#include "shm/base.h"

#define FULL_FILL     0.9
#define BEHIND_FILL   0.5
#define BEHIND_AGE_NS NS_PER_S

const char *trouble_name(enum trouble trouble)
{
    static const char *const names[] = {
        [TROUBLE_NONE] = "ok",         [TROUBLE_DETACHED] = "detached", [TROUBLE_PARKED] = "parked",
        [TROUBLE_BEHIND] = "behind",   [TROUBLE_LOSING] = "losing",     [TROUBLE_FULL] = "full",
        [TROUBLE_JOURNAL] = "journal",
    };
    return names[trouble];
}

static uint64_t outstanding(const struct lanebus_subscription_stat *subscription)
{
    return subscription->backlog + subscription->held + subscription->parked;
}

static bool holds_back(const struct lanebus_subscription_stat *subscription)
{
    return !subscription->lossy && outstanding(subscription) > 0;
}

int compare_subscriptions(const struct lanebus_subscription_stat *a,
                          const struct lanebus_subscription_stat *b)
{
    if (holds_back(a) != holds_back(b))
        return LARGER_FIRST(holds_back(a), holds_back(b));
    return LARGER_FIRST(outstanding(a), outstanding(b));
}

static const struct lanebus_subscription_stat *
slowest_of(const struct lanebus_channel_stat *channel)
{
    const struct lanebus_subscription_stat *slowest = NULL;
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *other = &channel->subscriptions[i];
        if (outstanding(other) > 0 && (!slowest || compare_subscriptions(other, slowest) < 0))
            slowest = other;
    }
    return slowest;
}

static const struct lanebus_consumer_stat *
holder_of(const struct lanebus_subscription_stat *subscription)
{
    const struct lanebus_consumer_stat *holder = NULL;
    for (size_t i = 0; i < subscription->consumer_count; i++) {
        const struct lanebus_consumer_stat *other = &subscription->consumers[i];
        if (!holder || holder->detached || other->held > holder->held)
            holder = other;
    }
    return holder;
}

static bool has_detached(const struct lanebus_channel_stat *channel)
{
    for (size_t i = 0; i < channel->subscription_count; i++)
        for (size_t j = 0; j < channel->subscriptions[i].consumer_count; j++)
            if (channel->subscriptions[i].consumers[j].detached)
                return true;
    return false;
}

/* Leaves out the losses that someone chose: by an unheard topic, a lossy consumer or a purge. */
static uint64_t unwanted(const struct lanebus_losses *losses)
{
    return losses->rejected + losses->discarded + losses->evicted + losses->expired +
           losses->dead_lettered;
}

struct diagnosis diagnose(const struct lanebus_channel_stat *channel,
                          const struct lanebus_losses *before)
{
    const struct lanebus_subscription_stat *slowest = slowest_of(channel);
    double fill = fmax((double)channel->messages / (double)channel->settings->max_messages,
                       (double)channel->bytes / (double)channel->settings->max_bytes);
    bool is_late = slowest && slowest->oldest_age_ns >= BEHIND_AGE_NS;

    enum trouble trouble = TROUBLE_NONE;
    if (channel->journal_error)
        trouble = TROUBLE_JOURNAL;
    else if (fill >= FULL_FILL)
        trouble = TROUBLE_FULL;
    else if (unwanted(&channel->losses) > unwanted(before))
        trouble = TROUBLE_LOSING;
    else if (fill >= BEHIND_FILL || is_late)
        trouble = TROUBLE_BEHIND;
    else if (unsettled_total(channel).parked > 0)
        trouble = TROUBLE_PARKED;
    else if (has_detached(channel))
        trouble = TROUBLE_DETACHED;
    return (struct diagnosis){ trouble, fill, slowest, slowest ? holder_of(slowest) : NULL };
}

#include "cli/top/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/inspect/losses.h"

const char *const order_names[] = {
    [BY_TROUBLE] = "trouble", [BY_RATE] = "rate", [BY_FILL] = "fill",
    [BY_AGE] = "age",         [BY_LOSS] = "loss", [BY_NAME] = "name",
};

#define RANK_KEYS 3

/* The row with the larger keys comes first. */
struct rank {
    double keys[RANK_KEYS];
};

static struct rank rank_of(const struct row *row, enum order order)
{
    const struct diagnosis *diagnosis = &row->diagnosis;
    double rate = row->history.sent[0];
    double age = diagnosis->slowest ? (double)diagnosis->slowest->oldest_age_ns : -1;
    switch (order) {
    case BY_TROUBLE: /* in tenths of the fill, so that rows do not swap at every sample */
        if (diagnosis->trouble == TROUBLE_NONE)
            return (struct rank){ { TROUBLE_NONE, rate } };
        return (struct rank){ { diagnosis->trouble, round(10 * diagnosis->fill), rate } };
    case BY_RATE:
        return (struct rank){ { rate } };
    case BY_FILL:
        return (struct rank){ { diagnosis->fill } };
    case BY_AGE:
        return (struct rank){ { age } };
    case BY_LOSS:
        return (struct rank){ { row->history.lost[0], (double)loss_total(&row->channel->losses) } };
    default:
        return (struct rank){ 0 };
    }
}

static int compare_rows(const void *left, const void *right, void *order)
{
    const struct row *a = *(const struct row *const *)left, *b = *(const struct row *const *)right;
    struct rank first = rank_of(a, *(enum order *)order), second = rank_of(b, *(enum order *)order);
    for (int i = 0; i < RANK_KEYS; i++)
        if (first.keys[i] != second.keys[i])
            return LARGER_FIRST(first.keys[i], second.keys[i]);
    return strcmp(a->channel->name, b->channel->name);
}

static bool matches(const struct lanebus_channel_stat *channel, const char *filter)
{
    if (strcasestr(channel->name, filter))
        return true;
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &channel->subscriptions[i];
        if (strcasestr(subscription->name, filter))
            return true;
        for (size_t j = 0; j < subscription->consumer_count; j++)
            if (strcasestr(subscription->consumers[j].label, filter))
                return true;
    }
    return false;
}

bool view_arrange(struct view *view, const struct board *board)
{
    view_free(view);
    view->rows = calloc(board->count + 1, sizeof(const struct row *));
    if (!view->rows)
        return false;
    for (size_t i = 0; i < board->count; i++)
        if (matches(board->rows[i].channel, view->filter))
            view->rows[view->count++] = &board->rows[i];
    qsort_r(view->rows, view->count, sizeof(const struct row *), compare_rows, &view->order);

    /* If the followed channel has gone, the selection keeps its place. */
    view->selected = view->count ? MIN(view->selected, view->count - 1) : 0;
    for (size_t i = 0; i < view->count; i++)
        if (strcmp(view->rows[i]->channel->name, view->followed) == 0)
            view->selected = i;
    return true;
}

void view_move(struct view *view, long distance)
{
    if (view->count == 0)
        return;
    view->selected = MIN((size_t)MAX((long)view->selected + distance, 0), view->count - 1);
    memcpy(view->followed, view->rows[view->selected]->channel->name, sizeof view->followed);
}

void view_select_first(struct view *view)
{
    view->selected = 0;
    view->followed[0] = '\0';
}

void view_free(struct view *view)
{
    free(view->rows);
    view->rows = NULL;
    view->count = 0;
}

/* Where the model stops being exact. The bus keeps an unstored message, as history or for a lossy
 * consumer, while it is among the newest `history` plus one channel's worth. An older one goes at
 * some later moment, when its memory is wanted. */
#include "tests/model/model.h"

static void advance_horizon(struct model *model)
{
    const struct lanebus_settings *settings = &model->settings;
    int64_t messages = settings->max_messages + settings->history;
    int64_t bytes = settings->max_bytes * (settings->history ? 2 : 1);
    int first = model->count;
    while (first > model->horizon && --messages >= 0 &&
           (bytes -= (int64_t)model->messages[first - 1].size) >= 0)
        first--;
    model->horizon = first;
}

void model_set(struct model *model, const struct lanebus_settings *settings)
{
    advance_horizon(model);
    if (settings->history > model->settings.history)
        model->first_certain = model->count;
    model->settings = *settings;
}

bool model_can_predict(struct model *model, int consumer)
{
    const struct model_consumer *self = &model->consumers[consumer];
    if (!self->lossy && self->first_waiting >= self->first_live)
        return true;
    advance_horizon(model);
    if (self->first_waiting >= model->horizon)
        return true;

    struct model_backlog backlog = { 0 };
    bool newer_one_may_be_gone = false;
    for (int i = model->count - 1; i >= self->first_waiting; i--) {
        if (!model->messages[i].waits_for[consumer])
            continue;
        bool skipped = model_skips(model, consumer, i, &backlog);
        bool may_be_gone = i < model->horizon && !model_is_stored(model, i);
        /* Its loss would show, or that of a newer one would leave room for it in the backlog. */
        if (may_be_gone ? !skipped : newer_one_may_be_gone)
            return false;
        newer_one_may_be_gone |= may_be_gone;
    }
    return true;
}

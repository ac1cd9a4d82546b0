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
    static struct model after_skipping;
    advance_horizon(model);
    after_skipping = *model;
    model_skip_ahead(&after_skipping, consumer);

    bool older_one_is_kept = false;
    for (int i = 0; i < model->horizon; i++) {
        if (!model->messages[i].waits_for[consumer])
            continue;
        if (model_is_stored(model, i))
            older_one_is_kept = true;
        /* Its loss would show, or would leave room in the backlog for the older one. */
        else if (after_skipping.messages[i].waits_for[consumer] || older_one_is_kept)
            return false;
    }
    return true;
}

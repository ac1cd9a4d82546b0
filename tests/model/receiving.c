/* The model's consumers: history, skipping ahead, order and the count of losses. */
#include "tests/model/model.h"

bool model_open(struct model *model, int consumer, bool lossy, uint64_t depth)
{
    model->consumers[consumer] =
        (struct model_consumer){ true,
                                 lossy,
                                 depth,
                                 .first_live = model->count,
                                 .first_waiting = model->count,
                                 .discards_seen = model->losses.discarded };

    int first = model->count;
    for (uint64_t bytes = 0; first > 0 && model->count - first < model->settings.history; first--) {
        if (first <= model->first_certain)
            return false;
        bytes += model->messages[first - 1].size;
        if (bytes > (uint64_t)model->settings.max_bytes)
            break;
    }
    model->consumers[consumer].first_waiting = first;
    for (int i = first; i < model->count; i++)
        model->messages[i].waits_for[consumer] = true;
    return true;
}

void model_close(struct model *model, int consumer)
{
    model->consumers[consumer].open = false;
    for (int i = model->consumers[consumer].first_waiting; i < model->count; i++)
        model_stop_waiting(model, consumer, i);
}

void model_lose(struct model *model, int consumer, int message)
{
    model_stop_waiting(model, consumer, message);
    struct model_consumer *self = &model->consumers[consumer];
    self->missed += message >= self->first_live;
    self->unnoticed += message >= self->first_live && self->lossy;
}

bool model_skips(const struct model *model, int consumer, int index, struct model_backlog *backlog)
{
    const struct model_consumer *self = &model->consumers[consumer];
    const struct model_message *message = &model->messages[index];
    if (self->depth && ++backlog->in_lane[message->lane] > self->depth)
        return true;
    backlog->amount.messages++;
    backlog->amount.bytes += message->size;
    return self->lossy && (backlog->amount.messages > (uint64_t)model->settings.max_messages ||
                           backlog->amount.bytes > (uint64_t)model->settings.max_bytes);
}

static void skip_ahead(struct model *model, int consumer)
{
    struct model_consumer *self = &model->consumers[consumer];
    if (!self->lossy || self->count_at_skip == model->count)
        return;
    self->count_at_skip = model->count;
    struct model_backlog backlog = { 0 };
    for (int i = model->count - 1; i >= self->first_waiting; i--)
        if (model->messages[i].waits_for[consumer] && model_skips(model, consumer, i, &backlog))
            model_lose(model, consumer, i);
}

/* Returns whether it is delivered. */
static bool take(struct model *model, int consumer, int index)
{
    struct model_consumer *self = &model->consumers[consumer];
    const struct model_message *message = &model->messages[index];
    if (self->discards_seen < message->discards_before) {
        self->missed += message->discards_before - self->discards_seen;
        self->discards_seen = message->discards_before;
    }
    if (message->expired) {
        self->missed += index >= self->first_live;
        model->losses.expired += index >= self->first_live;
    }
    model_stop_waiting(model, consumer, index);
    return !message->expired;
}

static int next_in_order(const struct model *model, int consumer)
{
    bool by_priority = model->settings.order == LANEBUS_ORDER_PRIORITY;
    int next = MODEL_NONE;
    for (int i = model->consumers[consumer].first_waiting; i < model->count; i++) {
        if (model->messages[i].waits_for[consumer] &&
            (next == MODEL_NONE || model->messages[i].lane > model->messages[next].lane))
            next = i;
        if (next != MODEL_NONE && !by_priority)
            break;
    }
    return next;
}

int model_receive(struct model *model, int consumer)
{
    skip_ahead(model, consumer);
    model->losses.skipped += model->consumers[consumer].unnoticed;
    model->consumers[consumer].unnoticed = 0;
    int next;
    do
        next = next_in_order(model, consumer);
    while (next != MODEL_NONE && !take(model, consumer, next));
    return next;
}

int model_receive_from(struct model *model, int consumer, int slot, int lane)
{
    for (int i = model->consumers[consumer].first_waiting; i < model->count; i++) {
        const struct model_message *message = &model->messages[i];
        if (message->waits_for[consumer] && message->slot == slot && message->lane == lane &&
            take(model, consumer, i))
            return i;
    }
    return MODEL_NONE;
}

bool model_has_expired_waiting(const struct model *model, int consumer)
{
    for (int i = model->consumers[consumer].first_waiting; i < model->expired_end; i++)
        if (model->messages[i].waits_for[consumer] && model->messages[i].expired)
            return true;
    return false;
}

uint64_t model_missed(const struct model *model, int consumer)
{
    const struct model_consumer *self = &model->consumers[consumer];
    return self->missed + model->losses.discarded - self->discards_seen;
}

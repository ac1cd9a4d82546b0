/* Who waits for which message. The totals and hints kept here are what lets a long run be quick. */
#include "tests/model/model.h"

#include "tests/support/check.h"

bool model_is_stored(const struct model *model, int index)
{
    for (int c = 0; c < MODEL_CONSUMERS; c++)
        if (model->messages[index].waits_for[c] && !model->consumers[c].lossy &&
            index >= model->consumers[c].first_live)
            return true;
    return false;
}

struct model_amount model_stored(const struct model *model, int lowest, int highest)
{
    struct model_amount amount = { 0 };
    for (int lane = lowest; lane <= highest; lane++) {
        amount.messages += model->stored[lane].messages;
        amount.bytes += model->stored[lane].bytes;
    }
    return amount;
}

void model_append(struct model *model, const struct model_message *message)
{
    assert_true(model->count < MODEL_MESSAGES);
    model->messages[model->count] = *message;
    if (model_is_stored(model, model->count++)) {
        model->stored[message->lane].messages++;
        model->stored[message->lane].bytes += message->size;
    }
    if (message->expired)
        model->expired_end = model->count;
}

void model_stop_waiting(struct model *model, int consumer, int index)
{
    struct model_message *message = &model->messages[index];
    bool was_stored = model_is_stored(model, index);
    message->waits_for[consumer] = false;
    if (was_stored && !model_is_stored(model, index)) {
        model->stored[message->lane].messages--;
        model->stored[message->lane].bytes -= message->size;
    }
    int *first = &model->consumers[consumer].first_waiting;
    while (*first < model->count && !model->messages[*first].waits_for[consumer])
        ++*first;
    while (model->first_stored < model->count && !model_is_stored(model, model->first_stored))
        model->first_stored++;
}

/* A trial's receives. */
#include "tests/model/trial.h"

#include <errno.h>
#include <string.h>

/* Under order=any, the bus and not the model chooses among the rings. */
static bool bus_chooses(const struct trial *trial)
{
    return trial->plan.order == LANEBUS_ORDER_ANY && trial->plan.producers * trial->plan.lanes > 1;
}

static int slot_of(const struct model *model, int consumer, uint64_t sender)
{
    for (int i = model->consumers[consumer].first_waiting; i < model->count; i++)
        if (model->messages[i].stamp->sender == sender)
            return model->messages[i].slot;
    return MODEL_NONE;
}

static bool is_message(const struct model *model, int index, const struct lanebus_message *message)
{
    const struct model_message *expected = &model->messages[index];
    return message->sender == expected->stamp->sender && message->priority == expected->lane &&
           message->size == expected->stamp->payload_size &&
           payload_matches(message->data, message->size, (uint64_t)index);
}

static void compare_message(struct trial *trial, int index, const struct lanebus_message *message,
                            bool missed_is_exact)
{
    struct model *model = &trial->model;
    struct trial_consumer *consumer = &trial->consumers[index];
    int expected = bus_chooses(trial)
                       ? model_receive_from(model, index, slot_of(model, index, message->sender),
                                            message->priority)
                       : model_receive(model, index);
    trial_note(trial, "consumer %d is due #%d", index, expected);
    assert_agrees(trial, expected == MODEL_NONE, false);
    assert_agrees(trial, message->priority, model->messages[expected].lane);
    const char *wrong_field = stamp_difference(model->messages[expected].stamp, message);
    if (wrong_field)
        trial_fail(trial, wrong_field, __FILE__, __LINE__);
    assert_agrees(trial, is_message(model, expected, message), true);
    assert_agrees(trial, message->history, expected < model->consumers[index].first_live);
    if (missed_is_exact)
        assert_agrees(trial, message->missed, model->consumers[index].missed - consumer->reported);
    consumer->reported += message->missed;
    consumer->held[consumer->held_count] = expected;
    consumer->held_data[consumer->held_count++] = message->data;
}

/* Returns how many messages came. */
static int receive(struct trial *trial, int index, int capacity, bool missed_is_exact)
{
    struct trial_consumer *consumer = &trial->consumers[index];
    for (int i = 0; i < consumer->held_count; i++) {
        int held = consumer->held[i];
        size_t size = trial->model.messages[held].stamp->payload_size;
        assert_agrees(trial, payload_matches(consumer->held_data[i], size, (uint64_t)held), true);
    }
    consumer->held_count = 0;

    /* So that a field which the receive does not write is wrong. */
    struct lanebus_message messages[TRIAL_RECEIVE_BATCH];
    memset(messages, 1, (size_t)capacity * sizeof(messages[0]));
    int result = capacity == 1
                     ? lanebus_receive(consumer->handle, messages, 0)
                     : lanebus_receive_batch(consumer->handle, messages, (size_t)capacity, 0);
    if (result == -EAGAIN) {
        trial_note(trial, "consumer %d finds nothing", index);
        assert_agrees(trial, MODEL_NONE, model_receive(&trial->model, index));
        return 0;
    }
    int count = capacity == 1 && result == 0 ? 1 : result;
    check(count >= 1 && count <= capacity, "receive returned %d: %s", result, lanebus_last_error());
    for (int i = 0; i < count; i++)
        compare_message(trial, index, &messages[i], missed_is_exact);
    return count;
}

static void compare_missed(struct trial *trial, int index)
{
    assert_agrees(trial, lanebus_consumer_missed(trial->consumers[index].handle),
                  model_missed(&trial->model, index));
}

/* When the bus chooses, nothing says which receive steps over an expired message. */
static bool expiry_is_uncertain(const struct trial *trial, int index)
{
    return bus_chooses(trial) && model_has_expired_waiting(&trial->model, index);
}

void trial_drain(struct trial *trial, int index)
{
    bool missed_is_exact = !expiry_is_uncertain(trial, index);
    while (receive(trial, index, 1 + trial_pick(trial, TRIAL_BATCH), missed_is_exact) > 0)
        continue;
    compare_missed(trial, index);
}

bool trial_receive(struct trial *trial, int index, int capacity)
{
    if (expiry_is_uncertain(trial, index)) {
        trial_drain(trial, index);
        return false;
    }
    /* A short batch may or may not have stepped over expired messages; one more receive has. */
    int count = receive(trial, index, capacity, true);
    if (count < capacity)
        count = receive(trial, index, 1, true);
    compare_missed(trial, index);
    return count > 0;
}

/* Each message must be a different one of those that were sent and have not expired. */
void trial_drain_uncertain_history(struct trial *trial, int index)
{
    const struct model *model = &trial->model;
    bool seen[MODEL_MESSAGES] = { false };
    struct lanebus_message message;
    int result;
    for (int count = 1;
         (result = lanebus_receive(trial->consumers[index].handle, &message, 0)) == 0; count++) {
        int i = model->count - 1;
        while (i >= 0 && (seen[i] || model->messages[i].expired || !is_message(model, i, &message)))
            i--;
        assert_agrees(trial, i >= 0 && count <= model->settings.history, true);
        assert_agrees(trial, message.history, true);
        seen[i] = true;
    }
    assert_agrees(trial, result, -EAGAIN);
    compare_missed(trial, index);
}

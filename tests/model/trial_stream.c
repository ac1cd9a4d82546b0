/* The steps of a long trial: bursts of like sends and of like receives, with nothing in between. */
#include "tests/model/trial.h"

/* From one message to several channels' worth. */
static int pick_length(struct trial *trial)
{
    int64_t capacity = trial->model.settings.max_messages;
    const int64_t longest[] = { 8, capacity / 2 + 1, capacity + 100, 3 * capacity + 300 };
    return 1 + trial_pick(trial, longest[trial_pick(trial, COUNT_OF(longest))]);
}

static bool has_consumer_to_read(struct trial *trial, int index)
{
    return trial->consumers[index].handle && model_can_predict(&trial->model, index);
}

void trial_send_burst(struct trial *trial, int slot)
{
    static const int odds[] = { 1, 30, 0, 0 };
    for (int trait = 0; trait < TRAITS; trait++)
        trial->odds[trait] = odds[trial_pick(trial, COUNT_OF(odds))];
    trial->habit = (struct habit){ 0 };

    /* A consumer may keep up, or take one message for every few. */
    int reader = trial_pick(trial, MODEL_CONSUMERS), pace = 1 << trial_pick(trial, 6);
    int64_t bytes = 4 * (int64_t)TRIAL_MAX_BYTES;
    for (int left = pick_length(trial); left > 0 && bytes > 0 && !trial_is_over(trial); left--) {
        int other = trial_pick(trial, trial->plan.producers);
        if (trial_changes(trial, TRAIT_PRODUCER) && trial->producers[other].handle)
            slot = other;
        trial_send(trial, slot);
        bytes -= (int64_t)trial->habit.size;
        if (left % pace == 0 && has_consumer_to_read(trial, reader))
            trial_receive(trial, reader, 1);
    }
}

void trial_receive_burst(struct trial *trial, int index)
{
    static const int capacities[] = { 1, 1, 3, TRIAL_RECEIVE_BATCH };
    int capacity = capacities[trial_pick(trial, COUNT_OF(capacities))];
    bool mixed = !trial_pick(trial, 4);
    for (int left = pick_length(trial); left > 0; left -= capacity) {
        if (!trial_receive(trial, index, capacity))
            break;
        if (mixed)
            capacity = capacities[trial_pick(trial, COUNT_OF(capacities))];
    }
}

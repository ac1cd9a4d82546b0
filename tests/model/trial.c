/* Chooses a trial's settings and steps, and makes those that go through the daemon. */
#include "tests/model/trial.h"

#include "tests/support/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { STEPS = 400 };

void trial_note(struct trial *trial, const char *format, ...)
{
    char line[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    if (trial->story_size + 2 * sizeof(line) >= sizeof(trial->story)) {
        size_t forgotten = trial->story_size / 2;
        trial->story_size -= forgotten;
        memmove(trial->story, trial->story + forgotten, trial->story_size);
    }
    trial->story_size += (size_t)snprintf(trial->story + trial->story_size, 2 * sizeof(line),
                                          "%4d %s\n", trial->step, line);
}

static const char *describe_settings(const struct trial *trial)
{
    static char line[200];
    char value[LANEBUS_SETTING_TEXT_SIZE];
    int length = 0;
    for (size_t i = 0; 1U << i <= LANEBUS_SET_HISTORY; i++) {
        lanebus_settings_format(&trial->model.settings, i, value);
        length += snprintf(line + length, sizeof(line) - (size_t)length, " %s=%s",
                           lanebus_setting_info(i)->name, value);
    }
    return line;
}

void trial_fail(const struct trial *trial, const char *complaint, const char *file, int line)
{
    fail_at(file, line, "after these steps\n%strial %d, step %d, with%s: %s", trial->story,
            trial->number, trial->step, describe_settings(trial), complaint);
}

void trial_compare(const struct trial *trial, int64_t actual, int64_t expected, const char *what,
                   const char *file, int line)
{
    if (actual == expected)
        return;
    char complaint[300];
    snprintf(complaint, sizeof(complaint), "%s is %" PRId64 ", but %" PRId64 " in the model", what,
             actual, expected);
    trial_fail(trial, complaint, file, line);
}

bool trial_is_over(const struct trial *trial)
{
    return trial->step == STEPS || trial->model.count + TRIAL_BATCH > MODEL_MESSAGES;
}

int trial_pick_priority(struct trial *trial)
{
    static const int lanes[LANEBUS_LANES] = { 4, 9, 0, 8, 1, 5, 2, 7, 3, 6 };
    return lanes[trial_pick(trial, trial->plan.lanes)];
}

int64_t trial_pick_lasting_ttl(struct trial *trial)
{
    return trial_pick(trial, 4) ? 0 : 3600000 + trial_pick(trial, 3);
}

/* Only the lowest free slot can open, since that is the one that the bus gives. */
static void open_next_producer(struct trial *trial)
{
    struct trial_producer *producer = trial->producers;
    while (producer->handle)
        producer++;
    *producer =
        (struct trial_producer){ open_producer(trial->bus, CHANNEL), MODEL_NONE, MODEL_NONE };
    assert_ok(lanebus_producer_set_timeout(producer->handle, 0));
}

static void change_producer(struct trial *trial, struct trial_producer *producer)
{
    switch (trial_pick(trial, 4)) {
    case 0:
        producer->priority = trial_pick_priority(trial);
        assert_ok(lanebus_producer_set_priority(producer->handle, (int)producer->priority));
        break;
    case 1:
        producer->ttl_ms = trial_pick_lasting_ttl(trial);
        assert_ok(lanebus_producer_set_ttl(producer->handle, producer->ttl_ms));
        break;
    case 2:
        assert_ok(lanebus_producer_set_hints(producer->handle, (unsigned)trial_pick(trial, 6)));
        break;
    default:
        lanebus_producer_close(&producer->handle);
    }
}

static void open_consumer_at(struct trial *trial, int index)
{
    bool lossy = trial->plan.lossy && trial_pick(trial, 2);
    static const int64_t depths[] = { 0, 1, 2, 0, 50 };
    int64_t depth = lossy ? depths[trial_pick(trial, trial->plan.is_long ? 5 : 3)] : 0;
    trial_note(trial, "consumer %d opens: lossy %d, depth %" PRId64, index, lossy, depth);
    trial->consumers[index] = (struct trial_consumer){
        .handle = open_consumer_with(trial->bus, CHANNEL,
                                     CONSUMER_OPTIONS(.lossy = lossy, .depth = depth)),
    };
    if (!model_open(&trial->model, index, lossy, (uint64_t)depth))
        trial_drain_uncertain_history(trial, index);
}

static void close_consumer_at(struct trial *trial, int index)
{
    trial_note(trial, "consumer %d closes", index);
    lanebus_consumer_close(&trial->consumers[index].handle);
    model_close(&trial->model, index);
}

static void use_consumer(struct trial *trial, int index)
{
    int choice = trial_pick(trial, 100);
    if (choice < 4 || !model_can_predict(&trial->model, index))
        close_consumer_at(trial, index);
    else if (choice < 10)
        trial_drain(trial, index);
    else if (trial->plan.is_long)
        trial_receive_burst(trial, index);
    else
        trial_receive(trial, index, trial_pick(trial, 3) ? 1 : 1 + trial_pick(trial, TRIAL_BATCH));
}

static void change_settings(struct trial *trial)
{
    struct model *model = &trial->model;
    struct lanebus_settings next = model->settings;
    int policy = LANEBUS_FULL_BLOCK + trial_pick(trial, LANEBUS_FULL_REJECT);
    switch (trial_pick(trial, 4)) {
    case 0:
        next.when_full = trial->plan.policies & 1U << policy ? policy : trial->plan.when_full;
        break;
    case 1:
        next.priority = trial_pick_priority(trial);
        next.ttl_ms = trial_pick_lasting_ttl(trial);
        break;
    case 2:
        next.reserve = trial_pick(trial, 3);
        break;
    default:
        next.history = trial->plan.history ? trial_pick(trial, 8) : 0;
    }
    const uint64_t live = LANEBUS_SET_WHEN_FULL | LANEBUS_SET_PRIORITY | LANEBUS_SET_TTL |
                          LANEBUS_SET_RESERVE | LANEBUS_SET_HISTORY;
    assert_ok(lanebus_channel_set(trial->bus, CHANNEL,
                                  SETTINGS(.stated = live, .when_full = next.when_full,
                                           .priority = next.priority, .ttl_ms = next.ttl_ms,
                                           .reserve = next.reserve, .history = next.history)));
    model_set(model, &next);
    trial_note(trial, "settings:%s", describe_settings(trial));
}

static void compare_stat(struct trial *trial)
{
    const struct model *model = &trial->model;
    struct lanebus_channel_stat stat = stat_of(trial->bus, CHANNEL);
    struct model_amount stored = model_stored(model, 0, LANEBUS_PRIORITY_MAX);
    assert_agrees(trial, stat.sent, model->count);
    assert_agrees(trial, stat.messages, stored.messages);
    assert_agrees(trial, stat.bytes, stored.bytes);
    for (int lane = 0; lane < LANEBUS_LANES; lane++)
        assert_agrees(trial, stat.depth[lane], model_stored(model, lane, lane).messages);
    assert_agrees(trial, stat.losses.unheard, model->losses.unheard);
    assert_agrees(trial, stat.losses.rejected, model->losses.rejected);
    assert_agrees(trial, stat.losses.discarded, model->losses.discarded);
    assert_agrees(trial, stat.losses.evicted, model->losses.evicted);
    assert_agrees(trial, stat.losses.expired, model->losses.expired);
    assert_agrees(trial, stat.losses.skipped, model->losses.skipped);
}

static void compare_serials(const struct trial *trial)
{
    const struct stamp *latest[MODEL_PRODUCERS] = { 0 };
    for (int i = 0; i < trial->model.count; i++) {
        const struct stamp *stamp = trial->model.messages[i].stamp;
        const struct stamp **before = &latest[trial->model.messages[i].slot];
        if (!stamp->serial)
            continue;
        if (*before && (*before)->sender == stamp->sender)
            assert_agrees(trial, stamp->serial > (*before)->serial, true);
        *before = stamp;
    }
}

/* `sending` is the percentage of the traffic that is sends. */
static void take_a_step(struct trial *trial, int consumers, int sending)
{
    int slot = trial_pick(trial, trial->plan.producers), index = trial_pick(trial, consumers);
    struct trial_producer *producer = &trial->producers[slot];
    struct trial_consumer *consumer = &trial->consumers[index];
    int choice = trial_pick(trial, 100);
    if (choice < 2) {
        change_settings(trial);
    } else if (choice < (trial->plan.is_long ? 12 : 4)) {
        compare_stat(trial);
    } else if (trial_pick(trial, 100) < sending) {
        if (!producer->handle)
            open_next_producer(trial);
        else if (choice >= 94)
            change_producer(trial, producer);
        else if (trial->plan.is_long)
            trial_send_burst(trial, slot);
        else
            trial_send(trial, slot);
    } else if (!consumer->handle) {
        open_consumer_at(trial, index);
    } else {
        use_consumer(trial, index);
    }
}

static void create_channel(struct trial *trial)
{
    /* The larger sizes span several blocks, and the larger count lets producers hold budgets. */
    static const int64_t capacities[] = { 4 * KIB, 50000, TRIAL_MAX_BYTES, 32 * MIB };
    struct lanebus_settings *settings =
        SETTINGS(.order = trial->plan.order, .when_full = trial->plan.when_full);
    int most = (trial_pick(trial, 4) ? 8 : 40) * (trial->plan.is_long ? 40 : 1);
    settings->max_messages = 1 + trial_pick(trial, most);
    settings->max_bytes = capacities[trial_pick(trial, 3) + trial->plan.is_long];
    settings->history = trial->plan.history ? 1 + trial_pick(trial, 6) : 0;
    assert_ok(lanebus_channel_create(trial->bus, CHANNEL, settings));
    trial->model.settings = *settings;
    trial->model.settings.priority = 4;
    trial_note(trial, "settings:%s", describe_settings(trial));
}

void trial_run(struct lanebus *bus, const struct plan *plan, int number, uint64_t seed)
{
    static struct trial trial;
    static struct model_message messages[MODEL_MESSAGES];
    trial = (struct trial){ .plan = *plan,
                            .bus = bus,
                            .random = seed,
                            .number = number,
                            .properties = new_properties(),
                            .model.messages = messages };
    for (int trait = 0; trait < TRAITS; trait++)
        trial.odds[trait] = 1;
    create_channel(&trial);
    int consumers = 1 + trial_pick(&trial, MODEL_CONSUMERS), sending = 0;
    for (; !trial_is_over(&trial); trial.step++) {
        if (trial.step % 50 == 0)
            sending = 15 + trial_pick(&trial, 75);
        take_a_step(&trial, consumers, sending);
    }

    for (int i = 0; i < MODEL_CONSUMERS; i++)
        if (trial.consumers[i].handle && model_can_predict(&trial.model, i))
            trial_drain(&trial, i);
    compare_stat(&trial);
    compare_serials(&trial);
    lanebus_properties_free(&trial.properties);
    for (int i = 0; i < MODEL_CONSUMERS; i++)
        lanebus_consumer_close(&trial.consumers[i].handle);
    for (int i = 0; i < MODEL_PRODUCERS; i++)
        lanebus_producer_close(&trial.producers[i].handle);
    assert_ok(lanebus_channel_delete(bus, CHANNEL));
}

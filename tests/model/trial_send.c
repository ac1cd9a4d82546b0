/* A trial's sends, in every form. A payload's key is its message's place in the model. */
#include "tests/model/trial.h"

#include "tests/support/wait.h"

#include <string.h>
#include <sys/param.h>

static char buffers[TRIAL_BATCH][TRIAL_MAX_BYTES / 4];
static struct stamp stamps[MODEL_MESSAGES];

struct sending {
    struct trial *trial;
    struct lanebus_producer *out;
    const struct lanebus_qos *qos;
    struct model_message message; /* these two lack the size */
    struct stamp stamp;
};

static size_t pick_new_size(struct trial *trial, int64_t largest)
{
    /* Large ones would take most of a long trial's time. */
    if (trial->plan.is_long && trial_pick(trial, 30))
        largest = MIN(largest, 1500);
    switch (trial_pick(trial, 8)) {
    case 0:
        return (size_t)largest;
    case 1:
    case 2:
        return (size_t)trial_pick(trial, largest);
    case 3:
        return 0;
    default:
        return (size_t)trial_pick(trial, 100);
    }
}

static size_t pick_size(const struct sending *sending)
{
    struct trial *trial = sending->trial;
    int64_t quarter = MIN(trial->model.settings.max_bytes, TRIAL_MAX_BYTES) / 4;
    if (trial_changes(trial, TRAIT_SIZE))
        trial->habit.size = pick_new_size(trial, quarter);
    return MIN(trial->habit.size, (size_t)quarter - stamp_overhead(&sending->stamp));
}

/* Writes a payload, and returns the model's result for it. */
static int prepare(struct sending *sending, void *buffer, size_t size, size_t room)
{
    struct model *model = &sending->trial->model;
    int index = model->count;
    size_t overhead = stamp_overhead(&sending->stamp);
    payload_fill(buffer, size, (uint64_t)index);
    stamps[index] = sending->stamp;
    stamps[index].payload_size = size;
    sending->message.stamp = &stamps[index];
    sending->message.size = size + overhead;
    int result = model_send(model, sending->message, room + overhead);
    trial_note(sending->trial, "slot %d sends #%d: lane %d, %zu of %zu bytes%s, result %d",
               sending->message.slot, index, sending->message.lane, size, room,
               sending->message.expired ? ", expiring" : "", result);
    return result;
}

static void send_whole(struct sending *sending)
{
    size_t size = pick_size(sending);
    int expected = prepare(sending, buffers[0], size, size);
    int result = sending->qos ? lanebus_send_with(sending->out, buffers[0], size, sending->qos)
                              : lanebus_send(sending->out, buffers[0], size);
    assert_agrees(sending->trial, result, expected);
}

static void send_in_parts(struct sending *sending)
{
    size_t size = pick_size(sending);
    size_t cut = (size_t)trial_pick(sending->trial, (int64_t)size + 1);
    struct iovec parts[] = { { buffers[0], cut }, { buffers[0] + cut, size - cut } };
    int expected = prepare(sending, buffers[0], size, size);
    assert_agrees(sending->trial, lanebus_send_gather(sending->out, parts, 2, sending->qos),
                  expected);
}

static void send_in_place(struct sending *sending)
{
    struct trial *trial = sending->trial;
    size_t room = pick_size(sending);
    size_t size = trial_pick(trial, 2) ? room : (size_t)trial_pick(trial, (int64_t)room + 1);
    bool aborted = !trial_pick(trial, 4) && model_has_room(&trial->model, sending->message.lane,
                                                           room + stamp_overhead(&sending->stamp));
    int expected = aborted ? 0 : prepare(sending, buffers[0], size, room);

    void *data;
    assert_agrees(trial, lanebus_reserve(sending->out, room, sending->qos, &data),
                  expected < 0 ? expected : 0);
    if (expected < 0)
        return;
    memset(data, 0xff, room);
    memcpy(data, buffers[0], size);
    if (aborted)
        lanebus_abort(sending->out);
    else
        assert_agrees(trial, lanebus_commit(sending->out, size), expected);
}

static void send_several(struct sending *sending)
{
    struct iovec batch[TRIAL_BATCH];
    size_t count = 1 + (size_t)trial_pick(sending->trial, TRIAL_BATCH), stored;
    int before = sending->trial->model.count, expected = 0;
    for (size_t i = 0; i < count; i++) {
        batch[i] = (struct iovec){ buffers[i], pick_size(sending) };
        if (expected == 0)
            expected = prepare(sending, buffers[i], batch[i].iov_len, batch[i].iov_len);
    }
    assert_agrees(sending->trial,
                  lanebus_send_batch(sending->out, batch, count, sending->qos, &stored), expected);
    assert_agrees(sending->trial, stored, sending->trial->model.count - before);
}

static void (*const forms[])(struct sending *) = { send_whole, send_in_parts, send_in_place,
                                                   send_several };

static void change_habit(struct trial *trial)
{
    struct habit *habit = &trial->habit;
    if (trial_changes(trial, TRAIT_FORM)) {
        bool plain = trial->plan.is_long && trial_pick(trial, 2);
        habit->form = plain ? 0 : trial_pick(trial, COUNT_OF(forms));
        habit->own_qos = trial_pick(trial, 3);
    }
    if (trial_changes(trial, TRAIT_PRIORITY))
        habit->priority = trial_pick_priority(trial);
    if (trial_changes(trial, TRAIT_TTL))
        habit->ttl_ms = trial_pick_lasting_ttl(trial);
    if (trial_changes(trial, TRAIT_TAG))
        habit->tag_size = trial_pick(trial, 4) ? 0 : 1 + (size_t)trial_pick(trial, STAMP_TAG_MAX);
}

static struct lanebus_qos qos_of_producer(struct trial *trial, int slot)
{
    const struct trial_producer *producer = &trial->producers[slot];
    const struct lanebus_settings *channel = &trial->model.settings;
    struct lanebus_qos qos = lanebus_producer_qos(producer->handle);
    assert_agrees(trial, qos.priority,
                  producer->priority == MODEL_NONE ? channel->priority : producer->priority);
    assert_agrees(trial, qos.ttl_ms,
                  producer->ttl_ms == MODEL_NONE ? channel->ttl_ms : producer->ttl_ms);
    return qos;
}

void trial_send(struct trial *trial, int slot)
{
    struct lanebus_producer *out = trial->producers[slot].handle;
    struct lanebus_qos qos = qos_of_producer(trial, slot);
    struct habit *habit = &trial->habit;
    change_habit(trial);
    struct stamp stamp = { lanebus_producer_id(out), .hints = lanebus_producer_hints(out) };
    bool expires = !trial_pick(trial, trial->plan.is_long ? 2000 : 24);
    bool own_qos = expires || habit->own_qos;
    if (own_qos) {
        stamp.tag_size = habit->tag_size;
        qos.priority = habit->priority;
        qos.ttl_ms = expires ? 1 : habit->ttl_ms;
        qos.properties = stamp_properties(&stamp, trial->properties);
    }
    stamp.ttl_ms = qos.ttl_ms;
    stamp.before = stamp_read_clocks(stamp.hints);

    /* Within a batch, it would be a race whether the first messages have expired. */
    bool alone = expires && forms[habit->form] == send_several;
    int first = trial->model.count;
    forms[alone ? 0 : habit->form](&(struct sending){
        trial, out, own_qos ? &qos : NULL, { slot, qos.priority, .expired = expires }, stamp });
    for (int i = first; i < trial->model.count; i++)
        stamps[i].after = stamp_read_clocks(stamp.hints);
    habit->is_formed = true;
    if (expires)
        let_time_pass(qos.ttl_ms * MILLISECOND);
}

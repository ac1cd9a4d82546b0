/* A trial's sends, in every form. A payload's key is its message's place in the model. */
#include "tests/model/trial.h"

#include "tests/support/wait.h"

#include <string.h>

static char buffers[TRIAL_BATCH][TRIAL_MAX_BYTES / 4];

struct sending {
    struct trial *trial;
    struct lanebus_producer *out;
    const struct lanebus_qos *qos;
    struct model_message message; /* all but its size */
};

static size_t pick_size(struct trial *trial)
{
    int64_t quarter = trial->model.settings.max_bytes / 4;
    switch (trial_pick(trial, 8)) {
    case 0:
        return (size_t)quarter;
    case 1:
    case 2:
        return (size_t)trial_pick(trial, quarter);
    case 3:
        return 0;
    default:
        return (size_t)trial_pick(trial, 100);
    }
}

/* Writes a payload, and returns the model's result for it. */
static int prepare(struct sending *sending, void *buffer, size_t size, size_t room)
{
    struct model *model = &sending->trial->model;
    payload_fill(buffer, size, (uint64_t)model->count);
    sending->message.size = size;
    int index = model->count, result = model_send(model, sending->message, room);
    trial_note(sending->trial, "slot %d sends #%d: lane %d, %zu of %zu bytes%s, result %d",
               sending->message.slot, index, sending->message.lane, size, room,
               sending->message.expired ? ", expiring" : "", result);
    return result;
}

static void send_whole(struct sending *sending)
{
    size_t size = pick_size(sending->trial);
    int expected = prepare(sending, buffers[0], size, size);
    int result = sending->qos ? lanebus_send_with(sending->out, buffers[0], size, sending->qos)
                              : lanebus_send(sending->out, buffers[0], size);
    assert_agrees(sending->trial, result, expected);
}

static void send_in_parts(struct sending *sending)
{
    size_t size = pick_size(sending->trial);
    size_t cut = (size_t)trial_pick(sending->trial, (int64_t)size + 1);
    struct iovec parts[] = { { buffers[0], cut }, { buffers[0] + cut, size - cut } };
    int expected = prepare(sending, buffers[0], size, size);
    assert_agrees(sending->trial, lanebus_send_gather(sending->out, parts, 2, sending->qos),
                  expected);
}

static void send_in_place(struct sending *sending)
{
    struct trial *trial = sending->trial;
    size_t room = pick_size(trial);
    size_t size = trial_pick(trial, 2) ? room : (size_t)trial_pick(trial, (int64_t)room + 1);
    bool aborted =
        !trial_pick(trial, 4) && model_has_room(&trial->model, sending->message.lane, room);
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
        batch[i] = (struct iovec){ buffers[i], pick_size(sending->trial) };
        if (expected == 0)
            expected = prepare(sending, buffers[i], batch[i].iov_len, batch[i].iov_len);
    }
    assert_agrees(sending->trial,
                  lanebus_send_batch(sending->out, batch, count, sending->qos, &stored), expected);
    assert_agrees(sending->trial, stored, sending->trial->model.count - before);
}

void trial_send(struct trial *trial, int slot)
{
    static void (*const forms[])(struct sending *) = { send_whole, send_in_parts, send_in_place,
                                                       send_several };
    const struct trial_producer *producer = &trial->producers[slot];
    const struct lanebus_settings *channel = &trial->model.settings;
    struct lanebus_qos qos = lanebus_producer_qos(producer->handle);
    assert_agrees(trial, qos.priority,
                  producer->priority == MODEL_NONE ? channel->priority : producer->priority);
    assert_agrees(trial, qos.ttl_ms,
                  producer->ttl_ms == MODEL_NONE ? channel->ttl_ms : producer->ttl_ms);

    bool expires = !trial_pick(trial, 24), own_qos = expires || trial_pick(trial, 3);
    if (own_qos) {
        qos.priority = trial_pick_priority(trial);
        qos.ttl_ms = expires ? 1 : trial_pick_lasting_ttl(trial);
    }
    struct sending sending = {
        trial,
        producer->handle,
        own_qos ? &qos : NULL,
        { slot, qos.priority, .expired = expires, .sender = lanebus_producer_id(producer->handle) },
    };
    /* Within a batch, it would be a race whether the first messages have expired. */
    forms[trial_pick(trial, (int64_t)COUNT_OF(forms) - expires)](&sending);
    if (expires)
        let_time_pass(qos.ttl_ms * MILLISECOND);
}

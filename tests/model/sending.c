/* The model's limits and policies. */
#include "tests/model/model.h"

#include "tests/support/check.h"

#include <errno.h>

enum { ALARM = LANEBUS_PRIORITY_MAX };

static bool is_stored_in(const struct model *model, int index, int lowest, int highest)
{
    int lane = model->messages[index].lane;
    return lane >= lowest && lane <= highest && model_is_stored(model, index);
}

/* An empty message needs no bytes, even where a lowered `reserve` has left too many stored. */
static bool has_room_within(struct model_amount stored, size_t size, int64_t messages,
                            int64_t bytes)
{
    return stored.messages < (uint64_t)messages &&
           (size == 0 || stored.bytes + size <= (uint64_t)bytes);
}

/* In these two, the lanes below `from` count as empty. */
static bool fits_outside_the_reserve(const struct model *model, int lane, size_t size, int from)
{
    return lane == ALARM ||
           has_room_within(model_stored(model, from, ALARM - 1), size, model->settings.max_messages,
                           model->settings.max_bytes);
}

static bool fits(const struct model *model, int lane, size_t size, int from)
{
    const struct lanebus_settings *settings = &model->settings;
    return fits_outside_the_reserve(model, lane, size, from) &&
           has_room_within(model_stored(model, from, ALARM), size,
                           settings->max_messages + settings->reserve,
                           settings->max_bytes + (settings->reserve ? settings->max_bytes / 4 : 0));
}

bool model_has_room(const struct model *model, int lane, size_t size)
{
    return fits(model, lane, size, 0);
}

/* The earlier messages of its ring, kept as history or for lossy consumers, go with it. */
static void drop(struct model *model, int index)
{
    const struct model_message *dropped = &model->messages[index];
    bool was_wanted = true;
    for (int i = index; i >= 0 && was_wanted; i--) {
        if (model->messages[i].slot != dropped->slot || model->messages[i].lane != dropped->lane)
            continue;
        was_wanted = false;
        for (int c = 0; c < MODEL_CONSUMERS; c++) {
            if (model->messages[i].waits_for[c]) {
                model_lose(model, c, i);
                was_wanted = true;
            }
        }
    }
    if (model->first_certain <= index)
        model->first_certain = index + 1;
}

static void drop_expired_fronts(struct model *model)
{
    bool past_the_front[MODEL_PRODUCERS][LANEBUS_LANES] = { 0 };
    for (int i = model->first_stored; i < model->expired_end; i++) {
        const struct model_message *message = &model->messages[i];
        if (!model_is_stored(model, i) || past_the_front[message->slot][message->lane])
            continue;
        if (message->expired) {
            drop(model, i);
            model->losses.expired++;
        } else {
            past_the_front[message->slot][message->lane] = true;
        }
    }
}

/* Returns whether those lanes had a message. */
static bool evict_oldest_of(struct model *model, int lowest, int highest)
{
    if (model_stored(model, lowest, highest).messages == 0)
        return false;
    int oldest = model->first_stored;
    while (!is_stored_in(model, oldest, lowest, highest))
        oldest++;
    drop(model, oldest);
    model->losses.evicted++;
    return true;
}

static int make_room(struct model *model, int lane, size_t size)
{
    if (!model_has_room(model, lane, size))
        drop_expired_fronts(model);
    if (model_has_room(model, lane, size))
        return 0;

    switch (model->settings.when_full) {
    case LANEBUS_FULL_OLDEST:
        while (!model_has_room(model, lane, size))
            assert_true(evict_oldest_of(
                model, 0, fits_outside_the_reserve(model, lane, size, 0) ? ALARM : ALARM - 1));
        return 0;
    case LANEBUS_FULL_LOWEST:
        if (!fits(model, lane, size, lane))
            return LANEBUS_DISCARDED;
        for (int victim = 0; !model_has_room(model, lane, size);)
            if (!evict_oldest_of(model, victim, victim))
                victim++;
        return 0;
    case LANEBUS_FULL_NEWEST:
        return LANEBUS_DISCARDED;
    case LANEBUS_FULL_REJECT:
        return -ENOBUFS;
    default:
        return -EAGAIN;
    }
}

int model_send(struct model *model, struct model_message message, size_t room)
{
    bool heard = model->settings.history > 0;
    for (int c = 0; c < MODEL_CONSUMERS; c++) {
        message.waits_for[c] = model->consumers[c].open;
        heard |= model->consumers[c].open;
    }
    int result = heard ? make_room(model, message.lane, room) : LANEBUS_UNHEARD;
    if (result == 0) {
        message.discards_before = model->losses.discarded;
        model_append(model, &message);
    }
    model->losses.discarded += result == LANEBUS_DISCARDED;
    model->losses.unheard += result == LANEBUS_UNHEARD;
    model->losses.rejected += result < 0;
    return result;
}

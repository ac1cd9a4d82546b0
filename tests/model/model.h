/* A topic written the plain way: one list of all messages, and for each a flag per consumer.
 * A message is known by its place in the list. One with a TTL is expired from the start or never;
 * the test makes that true by letting the short TTLs pass at once. */
#ifndef TESTS_MODEL_MODEL_H
#define TESTS_MODEL_MODEL_H

#include "tests/model/stamp.h"

#include <lanebus.h>

enum { MODEL_PRODUCERS = 3, MODEL_CONSUMERS = 4, MODEL_MESSAGES = 1 << 14, MODEL_NONE = -1 };

struct model_message {
    int slot, lane; /* together, its ring */
    size_t size;    /* with its properties */
    bool expired;
    uint64_t discards_before;
    bool waits_for[MODEL_CONSUMERS];
    struct stamp *stamp;
};

struct model_consumer {
    bool open, lossy;
    uint64_t depth;
    int first_live;    /* earlier messages are history to it */
    int first_waiting; /* no earlier one waits for it */
    int count_at_skip; /* it has nothing to skip until there are more messages */
    uint64_t missed;   /* without the discards that no message has told it of */
    uint64_t discards_seen;
    uint64_t unnoticed; /* losses of a lossy one, which its next receive counts as skipped */
};

struct model_amount {
    uint64_t messages, bytes;
};

struct model {
    struct lanebus_settings settings;
    struct lanebus_losses losses;
    struct model_consumer consumers[MODEL_CONSUMERS];
    int first_certain; /* the bus may or may not have kept earlier messages as history */
    int horizon;       /* it may have let go of earlier ones that are not stored */
    int first_stored;  /* no earlier message is stored */
    int expired_end;   /* none from here on has expired */
    struct model_amount stored[LANEBUS_LANES];
    int count;
    struct model_message *messages; /* room for MODEL_MESSAGES */
};

/* ---- list.c ---- */

void model_append(struct model *model, const struct model_message *message);
void model_stop_waiting(struct model *model, int consumer, int index);
bool model_is_stored(const struct model *model, int index);

/* What is stored in the lanes from `lowest` to `highest`. */
struct model_amount model_stored(const struct model *model, int lowest, int highest);

/* ---- sending.c ---- */

bool model_has_room(const struct model *model, int lane, size_t size);

/* Finds room for `room` bytes, stores the message and returns the result of a send that cannot
 * wait. */
int model_send(struct model *model, struct model_message message, size_t room);

/* ---- receiving.c ---- */

/* Returns whether the consumer's history is certain. If not, the model gives it none. */
bool model_open(struct model *model, int consumer, bool lossy, uint64_t depth);
void model_close(struct model *model, int consumer);

/* Whether a lossy consumer's next receive skips a message that waits for it. Ask of each, from the
 * newest to the oldest, with a `backlog` that starts at zero. */
struct model_backlog {
    struct model_amount amount;
    uint64_t in_lane[LANEBUS_LANES];
};
bool model_skips(const struct model *model, int consumer, int index, struct model_backlog *backlog);

/* Returns the message that it must get, or MODEL_NONE. */
int model_receive(struct model *model, int consumer);

/* For order=any, where the bus chooses the ring: its next message, or MODEL_NONE. */
int model_receive_from(struct model *model, int consumer, int slot, int lane);
bool model_has_expired_waiting(const struct model *model, int consumer);

/* As lanebus_consumer_missed(). */
uint64_t model_missed(const struct model *model, int consumer);

/* Takes a message from a consumer that waits for it, which misses it unless it is history. */
void model_lose(struct model *model, int consumer, int message);

/* ---- horizon.c ---- */

void model_set(struct model *model, const struct lanebus_settings *settings);

/* Whether just one result is right for the consumer's next receives. */
bool model_can_predict(struct model *model, int consumer);

#endif

/* Decides whether a send may store its message: the limits, and the policies of a full channel.
 *
 * Budgets: a census is too slow for every send, so a producer takes a budget out of the room that
 *          it found, and publishes it as a claim that other producers count as used. When a
 *          message fits only without the claims, its producer raises the epoch, which voids them
 *          all. So nothing is refused early, even if a producer stops with a budget in hand.
 * Pairs:   [claimed] a producer publishes its claim, fences, and only then adds up the others'
 *          claims and sends. If its budget no longer fits, it stores just its one message.
 * Slack:   a limit is exceeded only by sends in progress: one that is admitted and not committed,
 *          or, for some nanoseconds, ones whose stores have not yet left their CPU. */
#pragma once

#include "shm/census.h"
#include "shm/rotation.h"

/* The settings that can change, as of one epoch. */
struct live_settings {
    enum lanebus_when_full when_full;
    uint64_t reserve;
    struct lanebus_qos qos;
    bool heard;  /* a consumer or the history will get what is sent */
    bool served; /* a consumer that is not lossy is attached */
    bool deleted;
    int journal_error;
};

struct admission {
    struct position budget; /* messages and bytes that may be sent with no further look */
    uint64_t epoch;
    struct live_settings settings;
    int64_t first_expiry; /* after -EAGAIN: when expiry alone may make room, on EXPIRY_CLOCK */
    struct producer_slot *slot;
    struct rotation rotation; /* until the next request or epoch */
    struct census census;
};

void admission_init(struct admission *admission, struct channel *channel, uint32_t slot,
                    struct carver *memory);

/* The channel's default priority and TTL. */
struct lanebus_qos admission_default_qos(const struct channel *channel);

/* Reads the epoch and the settings, and drops the budget. */
void admission_reload(struct admission *admission);

/* Gives up all that would let a message be stored without a census. */
static inline void admission_forget(struct admission *admission)
{
    admission->budget = (struct position){ 0 };
    admission->rotation.tail = NULL;
}

static inline bool admission_covers(const struct admission *admission, size_t size)
{
    return admission->budget.seq > 0 && admission->budget.bytes >= size;
}

/* Returns 0 with a budget that covers the message, LANEBUS_DISCARDED, -ENOBUFS, or -EAGAIN if the
 * policy is to wait. The last two set no text. -ERESTART: refresh, and ask again. */
int admission_request(struct admission *admission, unsigned lane, size_t size);

/* For a transaction, by lane: 0 if all of it fits, -ENOBUFS or -ERESTART. It leaves no budget. */
int admission_request_all(struct admission *admission, const struct position amounts[LANES]);

/* Whether the message would fit if expired ones were dropped. It takes no budget. */
int admission_probe(struct admission *admission, unsigned lane, size_t size);

/* Also voids all budgets, so that the next message to be stored can report it. */
void admission_count_discard(struct admission *admission);

/* Counts a send that is given up for lack of room, and says why. Returns `code`. */
int admission_refuse(struct admission *admission, int code);

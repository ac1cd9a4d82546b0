/* A subscription as the daemon knows it: a consumer's own, a named one, or that of a queue. */
#pragma once

#include "daemon/registry.h"

struct subscriber {
    uint32_t slot;
    uint32_t consumer_count;
    bool is_shared, is_leased;
    struct lanebus_failure identity;
    char name[]; /* empty unless it is named */
};

static inline struct subscriber *subscriber_at(const struct hosted *hosted, uint32_t slot)
{
    return table_get(&hosted->subscriptions, slot);
}

/* A queue's own if `name` is empty. -ENOENT. */
int subscriber_find(const struct hosted *hosted, const char *name, struct subscriber **out);

/* Makes a shared one, which gets every send from now on. */
int subscriber_create_shared(struct registry *registry, struct hosted *hosted, const char *name,
                             struct subscriber **out);

/* Sets aside one that its consumer will start. */
int subscriber_create_own(struct registry *registry, struct hosted *hosted,
                          const struct lanebus_failure *consumer, bool lossy,
                          struct subscriber **out);

/* Takes over one that is in shared memory already. `name` is NULL for a consumer's own. */
struct subscriber *subscriber_adopt(struct registry *registry, struct hosted *hosted, uint32_t slot,
                                    const char *name, bool is_leased);

/* Clears what an earlier daemon left in a slot that has no subscription. */
void subscriber_clear_slot(struct hosted *hosted, uint32_t slot);

/* It holds no messages from now on. Producers that wait for it are told why. */
void subscriber_fail(struct hosted *hosted, const struct subscriber *subscriber,
                     enum lanebus_failure_cause cause);

/* It has no consumers. It goes even if that cannot be put on disk yet, which is the error. */
int subscriber_remove(struct hosted *hosted, struct subscriber *subscriber);

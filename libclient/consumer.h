/* A consumer's handle. It is all zeros in a forked child, where no fast path accepts it. */
#pragma once

#include "libclient/attachment.h"
#include "libclient/pace.h"
#include "libclient/wait.h"
#include "shm/reader.h"

/* A consumer's part in a set. */
struct membership {
    struct lanebus_set *set;
    uint32_t cookie;
    uint32_t armed_lanes;
    int priority;      /* under which it is filed; -1 for none */
    bool has_message;  /* as last seen */
    uint32_t patience; /* how many more looks may find it empty, and leave it filed */
    TAILQ_ENTRY(lanebus_consumer) link;
};

struct lanebus_consumer {
    struct pace pace;
    struct membership membership;
    struct reader reader;
    struct waiter waiter;
    struct interrupter interrupter;
    struct listener *listener;
    bool *closed_in_callback; /* while a callback runs for it */
    void *context;
    struct attachment *attachment;
};

/* A receive that neither waits nor looks after the consumer's set. */
int consumer_take(struct lanebus_consumer *consumer, struct lanebus_message *message);

/* Writes what a journal says of a channel besides its messages: its settings, and how far its
 * floors and its lasting subscriptions have come. */
#pragma once

#include "daemon/hosted.h"
#include "journal/segment.h"

/* What the main thread knows of a channel, copied for the thread that writes its journal. */
struct outline {
    struct lanebus_settings settings;
    uint32_t subscription_count;
    struct outline_subscription {
        uint32_t slot;
        char name[LANEBUS_NAME_MAX + 1];
    } * subscriptions;
};

int outline_update(struct outline *outline, const struct hosted *hosted);

void snapshot_describe(struct segment *segment, const struct channel *channel,
                       const struct outline *outline);

/* The body of a progress record. */
struct progress {
    char *body; /* to be freed */
    size_t size;
    uint64_t live_size; /* about what a checkpoint would take for the messages */
};

int snapshot_progress(struct channel *channel, const struct outline *outline,
                      struct progress *progress);

/* Apart from the time. */
bool progress_equals(const struct progress *a, const struct progress *b);

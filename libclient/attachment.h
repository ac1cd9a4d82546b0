/* What a producer and a consumer have in common: a slot in a channel, that channel's mappings, and
 * the private memory of the handle. */
#pragma once

#include "libclient/bus.h"
#include "shm/carve.h"
#include "shm/channel.h"
#include "shm/record.h"

struct attachment {
    struct channel channel;
    struct origin origin; /* `sender` is the attachment's id */
    uint32_t slot;
    bool is_consumer;
    void *handle; /* wiped in a forked child, which frees it with the bus */
    size_t handle_size;
    struct lanebus *bus;
    LIST_ENTRY(attachment) link;
};

struct attachment_options {
    const char *channel;
    const struct lanebus_settings *settings;
    int64_t if_missing, wait_ns;
    const char *consumer_label; /* NULL for a producer */

    /* Carves the handle, then its arrays. It is called twice: first to measure, when the handle
     * comes out as NULL, and then to build. */
    void (*lay_out)(struct attachment *attachment, struct carver *memory);
};

int attachment_open(struct lanebus *bus, const struct attachment_options *options,
                    struct attachment **out);

/* Accepts NULL. */
void attachment_close(struct attachment *attachment);
void attachment_close_all(struct lanebus *bus);

/* What a producer and a consumer have in common: a slot in a channel, that channel's mappings, and
 * the private memory of the handle. */
#pragma once

#include "libclient/bus.h"
#include "shm/carve.h"
#include "shm/channel.h"
#include "shm/record.h"

struct attachment {
    struct resource resource;
    struct channel channel;
    _Atomic bool is_mapped; /* other threads may then read the channel's name */
    struct origin origin;   /* `sender` is the attachment's id */
    uint32_t slot;
    void *handle; /* wiped in a forked child, which frees it with the bus */
    size_t handle_size;
    void (*leave)(void *handle); /* the handle's part of a close, once it has set this */
    struct lanebus *bus;
};

struct attachment_options {
    int64_t if_missing, wait_ns;

    /* Carves the handle, then its arrays. It is called twice: first to measure, when the handle
     * comes out as NULL, and then to build. */
    void (*lay_out)(struct attachment *attachment, const struct control_reply *reply,
                    const void *context, struct carver *memory);
    const void *context;
};

/* Completes a request to open a producer or a consumer, and carries it out. */
int attachment_open(struct lanebus *bus, struct control_request *request,
                    const struct attachment_options *options, struct attachment **out);

/* Accepts NULL. */
void attachment_close(struct attachment *attachment);

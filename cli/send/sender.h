/* Sends messages, and accounts to the user for those that did not reach the channel. */
#pragma once

#include <lanebus.h>

#include "cli/send/send_options.h"

struct sender {
    struct lanebus_producer *producer;
    const struct send_options *options;
    uint64_t sent; /* includes the two below */
    uint64_t unheard, discarded;
    struct warning unheard_warning, discarded_warning;

    bool is_persistent;
    bool disk_has_failed; /* a wait for it did, and was reported */
    uint64_t on_disk;     /* the first so many of those stored, and perhaps more */
};

static inline uint64_t sender_unstored(const struct sender *sender)
{
    return sender->unheard + sender->discarded;
}

/* Readies an open producer for a stream of messages, and waits until it has that many consumers.
 * Returns 0 or the library's error. */
int sender_prepare(struct sender *sender, unsigned consumers);

/* Stops at the first message that is refused. Returns an exit status. */
int sender_send(struct sender *sender, const struct iovec *messages, size_t count);

/* Gives the final counts; after a failure, also how many messages were sent, and are safe. */
void sender_finish(struct sender *sender, int status);

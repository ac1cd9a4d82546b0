/* Writes a recording to a descriptor, through a buffer. The first failure sticks in `error`. */
#pragma once

#include "cli/recording/format.h"

struct encoder {
    int fd;
    int error; /* a negative errno */
    uint64_t salt;
    uint64_t written; /* bytes before the buffer's */
    char *buffer;
    size_t used, capacity;
    uint64_t messages, messages_written;
};

void encoder_begin(struct encoder *encoder, int fd, char *const *channels, size_t count);

/* `channel` is an index into those of encoder_begin(). */
void encoder_add_message(struct encoder *encoder, size_t channel,
                         const struct lanebus_message *message, int64_t moment_ns);
void encoder_add_loss(struct encoder *encoder, size_t channel, uint64_t count);

/* Each returns `error`. The second marks the recording as whole, and frees the buffer. */
int encoder_flush(struct encoder *encoder);
int encoder_end(struct encoder *encoder);

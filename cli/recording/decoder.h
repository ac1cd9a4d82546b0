/* Reads a recording from a file or a pipe, in memory bounded by its largest message.
 * It goes on after damage. A failure is a negative errno, with its cause in error_text(). */
#pragma once

#include <sys/types.h>

#include "cli/recording/format.h"

struct recorded_channel {
    const char *name;
    uint64_t lost; /* by the recorder, as far as has been read */
};

struct recorded_message {
    struct lanebus_message message;
    size_t channel; /* an index into the decoder's */
    int64_t moment_ns;
    uint64_t end; /* its offset in the file */
};

struct decoder {
    int fd;
    uint64_t salt;
    char *buffer;
    size_t capacity, at, filled;
    uint64_t offset; /* of `at` in the file */
    bool is_exhausted;

    char *names;
    struct recorded_channel *channels;
    size_t channel_count;

    uint64_t sound_end; /* of the latest record that was in order */
    bool is_in_hole;    /* damage lies between that and `offset` */
    bool is_whole;      /* its end record has been read */
    uint64_t holes, first_hole;
};

/* Reads the header and the channels; one that was cut short before those has no channel.
 * Close it after any result. The descriptor stays the caller's. */
int decoder_open(struct decoder *decoder, int fd);
void decoder_close(struct decoder *decoder);

/* Waits for one message, then adds others that are already read. They are valid until the next
 * call. Returns how many, and 0 at the end. */
ssize_t decoder_next(struct decoder *decoder, struct recorded_message *messages, size_t capacity);

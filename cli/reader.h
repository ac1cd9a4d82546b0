/* Reads framed messages from a descriptor, in memory bounded by the largest that may be sent. */
#pragma once

#include <lanebus.h>

#include "cli/framing.h"

/* Unless reader_open() does it, the caller sets the first five fields and zeroes the rest. */
struct reader {
    int fd;
    const char *source; /* names the descriptor in errors */
    const struct framing *framing;
    size_t size_max;   /* of one message */
    const char *limit; /* tells an error where `size_max` comes from */

    char *buffer;
    size_t capacity;
    struct unframed rest; /* within the buffer */
    uint64_t count;       /* of messages so far */
};

/* Readies a reader of the file, or of standard input if `path` is NULL or "-". It must be closed
 * whatever the exit status that this returns. */
int reader_open(struct reader *reader, const char *path, const struct framing *framing);

/* Sets its limit to the largest message that the producer can send. */
void reader_fit(struct reader *reader, const struct lanebus_producer *producer);

/* Waits for one message, then adds others that are already read. They are valid until the next
 * call. Returns how many: 0 at the end, or -1 after it has reported a failure. */
ssize_t reader_next(struct reader *reader, struct iovec *messages, size_t capacity);

/* Frees the buffer and closes the descriptor. */
void reader_close(struct reader *reader);

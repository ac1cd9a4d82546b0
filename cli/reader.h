/* Reads framed messages from a descriptor, in memory bounded by the largest that may be sent. */
#ifndef CLI_READER_H
#define CLI_READER_H

#include <stdint.h>

#include "cli/framing.h"

/* The caller sets the first four fields, and zeroes the rest. */
struct reader {
    int fd;
    const char *source; /* names the descriptor in errors */
    const struct framing *framing;
    size_t size_max; /* of one message */

    char *buffer;
    size_t capacity;
    struct unframed rest; /* within the buffer */
    uint64_t count;       /* of messages so far */
};

/* Waits for one message, then adds others that are already read. They are valid until the next
 * call. Returns how many: 0 at the end, or -1 after it has reported a failure. */
ssize_t reader_next(struct reader *reader, struct iovec *messages, size_t capacity);

/* Frees the buffer and closes the descriptor. */
void reader_close(struct reader *reader);

#endif

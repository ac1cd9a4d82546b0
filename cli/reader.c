#include "cli/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/report.h"

/* The least room that a read is given: all that a pipe holds. */
#define READ_SIZE ((size_t)64 * 1024)

enum outcome { TAKEN, PARTIAL, TOO_LARGE, MALFORMED };

int reader_open(struct reader *reader, const char *path, const struct framing *framing)
{
    *reader = (struct reader){ .fd = STDIN_FILENO, .source = "standard input", .framing = framing };
    if (!path || strcmp(path, "-") == 0)
        return EXIT_SUCCESS;

    reader->source = path;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd >= 0)
        return EXIT_SUCCESS;
    report("cannot open %s: %s", path, strerror(errno));
    return EXIT_FAILURE;
}

void reader_fit(struct reader *reader, const struct lanebus_producer *producer)
{
    reader->size_max = lanebus_producer_max_size(producer);
    reader->limit = "the most that the channel's max-bytes allows";
}

static enum outcome take_message(struct reader *reader, struct iovec *message)
{
    struct unframed *rest = &reader->rest;
    if (rest->size == 0)
        return PARTIAL;

    ssize_t used = reader->framing->split(rest, message);
    if (used < 0)
        return MALFORMED;
    if (message->iov_len > reader->size_max)
        return TOO_LARGE;
    if (used == 0) {
        rest->searched = rest->size;
        return rest->complete ? MALFORMED : PARTIAL;
    }
    rest->data += used;
    rest->size -= (size_t)used;
    rest->searched = 0;
    reader->count++;
    return TAKEN;
}

/* Moves the unfinished message to the front of the buffer, with READ_SIZE free behind it. */
static int make_room(struct reader *reader)
{
    struct unframed *rest = &reader->rest;
    if (rest->data != reader->buffer)
        rest->data = memmove(reader->buffer, rest->data, rest->size);
    if (reader->capacity - rest->size >= READ_SIZE)
        return 0;

    size_t capacity = 2 * (rest->size + READ_SIZE);
    char *buffer = realloc(reader->buffer, capacity);
    if (!buffer)
        return -1;
    reader->buffer = rest->data = buffer;
    reader->capacity = capacity;
    return 0;
}

static int read_more(struct reader *reader)
{
    struct unframed *rest = &reader->rest;
    ssize_t size = make_room(reader);
    if (size == 0)
        size = read(reader->fd, rest->data + rest->size, reader->capacity - rest->size);
    if (size < 0) {
        report("cannot read %s: %s", reader->source, strerror(errno));
        return -1;
    }
    rest->size += (size_t)size;
    rest->complete = size == 0;
    return 0;
}

static int refuse(const struct reader *reader, enum outcome outcome)
{
    if (outcome == TOO_LARGE)
        report("%s %" PRIu64 " of %s is over %zu bytes, %s", reader->framing->unit,
               reader->count + 1, reader->source, reader->size_max, reader->limit);
    else
        report("%s %" PRIu64 " of %s is malformed or cut short; its form must be LENGTH:BYTES,",
               reader->framing->unit, reader->count + 1, reader->source);
    return -1;
}

ssize_t reader_next(struct reader *reader, struct iovec *messages, size_t capacity)
{
    enum outcome first;
    while ((first = take_message(reader, messages)) == PARTIAL && !reader->rest.complete)
        if (read_more(reader) < 0)
            return -1;

    if (first == PARTIAL) {
        messages[0] = (struct iovec){ reader->buffer, 0 };
        return reader->framing->never_empty && reader->count++ == 0;
    }
    if (first != TAKEN)
        return refuse(reader, first);

    /* A fault further on is met again by the next call, when these have been sent. */
    size_t count = 1;
    while (count < capacity && take_message(reader, &messages[count]) == TAKEN)
        count++;
    return (ssize_t)count;
}

void reader_close(struct reader *reader)
{
    free(reader->buffer);
    reader->buffer = NULL;
    if (reader->fd >= 0)
        close(reader->fd);
    reader->fd = -1;
}

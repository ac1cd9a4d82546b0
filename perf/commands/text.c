#include "perf/commands/text.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/memory.h"

/* Of a write, and the least room for a read: what cat uses. */
#define BLOCK_SIZE ((size_t)128 << 10)

struct text_stream text_open(int fd, enum piping piping, size_t size)
{
    struct text_stream stream = { .fd = fd, .capacity = 2 * (BLOCK_SIZE + size) };
    stream.buffer = allocate(stream.capacity);
    stream.has_tail = piping == PIPE_JSON;
    if (piping == PIPE_NETSTRINGS)
        stream.before = format("%zu:", size);
    else
        stream.before = format("%s", piping == PIPE_JSON ? "{\"data\":\"" : "");
    stream.before_size = strlen(stream.before);
    stream.after = (char)(piping == PIPE_NETSTRINGS ? ',' : piping == PIPE_JSON ? '"' : '\n');
    return stream;
}

void text_close(struct text_stream *stream)
{
    free(stream->before);
    free(stream->buffer);
}

/* The low 32 bits, as eight letters from a to p. */
static uint64_t spell(uint64_t stamp)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t spread = (uint32_t)stamp | stamp >> 4 << 32;
    return (spread & 0xf * each_byte) + 'a' * each_byte;
}

static void flush(struct text_stream *stream)
{
    for (size_t done = 0; done < stream->filled;) {
        ssize_t size = write(stream->fd, stream->buffer + done, stream->filled - done);
        if (size < 0)
            err(EXIT_FAILURE, "cannot write to a command");
        done += (size_t)size;
    }
    stream->filled = 0;
}

void text_write(struct text_stream *stream, struct tally *tally, size_t count)
{
    while (count-- > 0) {
        char *payload = stream->buffer + stream->filled;
        if (stream->before_size > 0)
            payload = mempcpy(payload, stream->before, stream->before_size);
        payload_fill(tally, payload, spell(tally->next[0]++));
        payload[tally->size] = stream->after;
        stream->filled += stream->before_size + tally->size + 1;
        if (count == 0 || stream->filled >= BLOCK_SIZE)
            flush(stream);
    }
}

static void read_more(struct text_stream *stream)
{
    stream->filled -= stream->at;
    if (stream->at > 0)
        memmove(stream->buffer, stream->buffer + stream->at, stream->filled);
    stream->at = 0;
    ssize_t size =
        read(stream->fd, stream->buffer + stream->filled, stream->capacity - stream->filled);
    if (size <= 0)
        errx(EXIT_FAILURE, "a command's output ended early");
    stream->filled += (size_t)size;
}

static void skip_line(struct text_stream *stream)
{
    const char *newline;
    while (!(newline = memchr(stream->buffer + stream->at, '\n', stream->filled - stream->at)))
        read_more(stream);
    stream->at = (size_t)(newline + 1 - stream->buffer);
}

void text_read(struct text_stream *stream, struct tally *tally, size_t count)
{
    const size_t framed = stream->before_size + tally->size + 1;
    for (; count > 0; count--) {
        while (stream->filled - stream->at < framed)
            read_more(stream);
        const char *frame = stream->buffer + stream->at;
        if ((stream->before_size > 0 && memcmp(frame, stream->before, stream->before_size) != 0) ||
            frame[framed - 1] != stream->after ||
            payload_scan(tally, frame + stream->before_size, tally->size) != spell(tally->next[0]))
            errx(EXIT_FAILURE, "a command wrote something else where message %ju was due",
                 (uintmax_t)tally->next[0]);
        tally->next[0]++;
        stream->at += framed;
        if (stream->has_tail)
            skip_line(stream);
    }
}

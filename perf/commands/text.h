/* perf/commands/text.h: writes and checks messages in a pipe. A payload's stamp is spelt in
 * letters, so that it can be a line, and needs no escape in JSON. */
#pragma once

#include "perf/payload.h"

/* Either writes or reads. */
struct text_stream {
    int fd;
    char *before, after; /* what frames each payload */
    size_t before_size;
    bool has_tail; /* more of the line follows that */
    char *buffer;
    size_t capacity, at, filled;
};

/* The descriptor stays the caller's. */
struct text_stream text_open(int fd, enum piping piping, size_t size);
void text_close(struct text_stream *stream);

void text_write(struct text_stream *stream, struct tally *tally, size_t count);
void text_read(struct text_stream *stream, struct tally *tally, size_t count);

/* How messages are delimited in a stream of bytes. */
#pragma once

#include <argp.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* The bytes of a stream that no message has taken yet. */
struct unframed {
    char *data;
    size_t size;
    size_t searched; /* of those, how many an earlier split has found to hold no whole message */
    bool complete;   /* no more will come */
};

struct framing {
    /* Finds the first message, and returns the bytes that it takes with its frame. Returns 0 if
     * more are needed, with the least that the message's size can be in `iov_len`, or -1 if
     * malformed. */
    ssize_t (*split)(const struct unframed *bytes, struct iovec *message);
    /* Writes one message to stdout. */
    void (*print)(const void *data, size_t size);
    const char *unit; /* what an error calls one message */
    bool never_empty; /* a stream without bytes is one empty message */
};

extern const struct framing framing_lines;

/* The stream is one message. For reading only. */
extern const struct framing framing_whole;

const struct framing *framing_or_lines(const struct framing *given);

#define FRAMING_HELP "lines (the default), or netstring for binary data, as in 5:hello,"

/* Reads the value of --framing, or ends in misuse(). */
const struct framing *argument_framing(struct argp_state *state, const char *text);

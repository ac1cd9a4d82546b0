#include "cli/framing.h"

#include <stdio.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/decimal.h"
#include "cli/output.h"

/* Keeps a netstring's length far from overflow. */
#define LENGTH_DIGITS_MAX 18

static ssize_t split_whole(const struct unframed *bytes, struct iovec *message)
{
    *message = (struct iovec){ bytes->data, bytes->size };
    return bytes->complete ? (ssize_t)bytes->size : 0;
}

static ssize_t split_line(const struct unframed *bytes, struct iovec *message)
{
    char *newline = memchr(bytes->data + bytes->searched, '\n', bytes->size - bytes->searched);
    if (!newline)
        return split_whole(bytes, message);
    *message = (struct iovec){ bytes->data, (size_t)(newline - bytes->data) };
    return newline + 1 - bytes->data;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static ssize_t split_netstring(const struct unframed *bytes, struct iovec *message)
{
    size_t digits = 0;
    message->iov_len = 0;
    for (; digits < bytes->size && is_digit(bytes->data[digits]); digits++) {
        if (digits == LENGTH_DIGITS_MAX)
            return -1;
        message->iov_len = message->iov_len * 10 + (size_t)(bytes->data[digits] - '0');
    }
    if (digits == bytes->size)
        return 0;
    if (digits == 0 || bytes->data[digits] != ':')
        return -1;

    size_t comma = digits + 1 + message->iov_len;
    if (comma >= bytes->size)
        return 0;
    message->iov_base = bytes->data + digits + 1;
    return bytes->data[comma] == ',' ? (ssize_t)comma + 1 : -1;
}

static void print_line(const void *data, size_t size)
{
    output_bytes(data, size);
    putchar_unlocked('\n');
}

static void print_netstring(const void *data, size_t size)
{
    char length[DECIMAL_MAX];
    for (char *digit = length, *end = decimal_write(length, size); digit < end; digit++)
        putchar_unlocked(*digit);
    putchar_unlocked(':');
    output_bytes(data, size);
    putchar_unlocked(',');
}

const struct framing framing_lines = { .split = split_line, .print = print_line, .unit = "line" };
static const struct framing framing_netstring = { .split = split_netstring,
                                                  .print = print_netstring,
                                                  .unit = "netstring" };
const struct framing framing_whole = { .split = split_whole,
                                       .unit = "message",
                                       .never_empty = true };

const struct framing *framing_or_lines(const struct framing *given)
{
    return given ? given : &framing_lines;
}

const struct framing *argument_framing(struct argp_state *state, const char *text)
{
    if (strcmp(text, "netstring") == 0)
        return &framing_netstring;
    if (strcmp(text, "lines") != 0)
        misuse(state, "--framing is \"%s\"; it must be lines or netstring", text);
    return &framing_lines;
}

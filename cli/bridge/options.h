/* The command line of `lanebus bridge`, with NATS's environment variables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most bytes in a bus's name, and in a prefix. */
#define BRIDGE_WORD_MAX 64

/* How to reach the server. */
enum access {
    ACCESS_URL,
    ACCESS_USER,
    ACCESS_PASSWORD,
    ACCESS_TOKEN,
    ACCESS_CREDS,
    ACCESS_NKEY,
    ACCESS_CERT,
    ACCESS_KEY,
    ACCESS_CA,
    ACCESS_COUNT,
};

struct route {
    const char *channel;
    bool out, in;
};

struct bridge_options {
    const char *access[ACCESS_COUNT]; /* each NULL unless given */
    const char *name, *prefix;
    int64_t ack_wait_ns;
    bool lossy;
    struct route *routes; /* one for each channel; the caller frees it */
    size_t route_count;
};

/* Ends the program on misuse. */
struct bridge_options bridge_options_parse(int argc, char **argv);

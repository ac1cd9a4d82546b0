/* The chosen channels of a recording, for `replay`. Failures and faults are reported. */
#pragma once

#include "cli/recording/decoder.h"

#define SOURCE_BATCH_SIZE 256

struct choice {
    const char *channel; /* NULL: every channel */
    const char *target;  /* NULL: under its own name */
};

struct source {
    const char *name;
    uint64_t size; /* 0 if it is a stream */
    struct decoder decoder;
    const char **targets; /* for each channel, the name that it goes by; NULL if not chosen */
    bool has_failed;
};

/* "-" is standard input. Returns an exit status, and must be closed whatever that is. */
int source_open(struct source *source, const char *path, const struct choice *choices,
                size_t count);
void source_close(struct source *source);

/* As decoder_next(), but a failure is an end too. */
size_t source_next(struct source *source, struct recorded_message messages[SOURCE_BATCH_SIZE]);

/* After the end, tells of losses, damage and a cut. Returns an exit status. */
int source_verdict(const struct source *source);

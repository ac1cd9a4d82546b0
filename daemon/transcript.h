/* Copies a channel's persistent messages into a segment of its journal.
 *
 * It only watches: it has no subscription and pins nothing, so a slow disk or a stopped daemon
 * holds up no one. A message that the floor has passed is finished and needs no copy, unless a
 * lease has it, and then it is copied from the lease. */
#pragma once

#include "journal/segment.h"
#include "shm/walker.h"

struct transcript_ring {
    struct walker walker;
    uint64_t end; /* messages before it are copied, or need not be */
};

struct transcript {
    struct channel *channel;
    struct segment segment;
    struct transcript_ring *rings; /* by number */
    uint32_t slots;
};

/* A new one starts from nothing, so its first pass copies all that is live. */
void transcript_init(struct transcript *transcript, struct channel *channel);
void transcript_free(struct transcript *transcript);

bool transcript_is_behind(const struct transcript *transcript);

/* Copies what has been sent since the last pass. A failure sticks to the segment. */
void transcript_catch_up(struct transcript *transcript);

/* After a commit: tells producers how far their messages are on disk. */
void transcript_publish(const struct transcript *transcript);

/* Writes one file of a journal: a checkpoint under a temporary name, and then batch after batch.
 * The first failure sticks. After a failed sync nothing is known of the file, so it is never tried
 * again: the way on is a new segment. */
#pragma once

#include "journal/disk.h"
#include "journal/format.h"

#define SEGMENT_TEMPORARY_SUFFIX ".new"

struct segment {
    int error; /* a negative errno */
    int folder_fd, fd;
    char name[64];
    bool is_installed;
    struct disk disk;
    uint64_t salt;
    uint32_t batch;
    uint64_t batch_start, written, zeroed; /* offsets in the file */

    /* One fills while the other is being written. */
    struct segment_buffer {
        char *data;
        size_t capacity;
    } buffers[2];
    size_t used;
};

void segment_open(struct segment *segment, int folder_fd, const char *name, const char *boot_id,
                  bool may_use_ring);

/* Removes the file too, unless it was installed. */
void segment_close(struct segment *segment);

/* Room for the body of a record, which segment_add() may then add. NULL after a failure. */
void *segment_reserve(struct segment *segment, size_t size);
void segment_add(struct segment *segment, enum journal_type type, unsigned flags, uint32_t ring,
                 size_t size);

/* Both steps at once. */
void segment_append(struct segment *segment, enum journal_type type, unsigned flags,
                    const void *body, size_t size);

static inline uint64_t segment_size(const struct segment *segment)
{
    return segment->written + segment->used;
}

/* Ends the batch, if it has anything, and syncs it. The first also gives the file its real name,
 * in place of the segment before it. */
int segment_commit(struct segment *segment);

/* Frees the buffers, between batches. */
void segment_rest(struct segment *segment);

/* Writes a file, through io_uring or with plain calls.
 *
 * A large write goes to the ring, so that the next buffer fills meanwhile. A small one, and a sync,
 * is a plain call either way: the ring hands those to a worker thread, which costs two wake-ups. */
#pragma once

#include <liburing.h>
#include <stdbool.h>

struct disk_write {
    int fd;
    const char *data;
    size_t size;
    uint64_t offset;
};

/* All zeros is ready for use, with plain calls. */
struct disk {
    bool may_use_ring, has_ring;
    struct io_uring ring;
    struct disk_write in_flight; /* its size is 0 if there is none */
};

/* These return a negative errno and set no text. The data stays untouched until the next call. */
int disk_write(struct disk *disk, struct disk_write write);
int disk_finish(struct disk *disk);

/* Finishes, and then syncs. */
int disk_sync(struct disk *disk, int fd);
void disk_close(struct disk *disk);

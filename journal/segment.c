#include "journal/segment.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "shm/error.h"
#include "shm/random.h"

#define BUFFER_SIZE_MIN  (16 << 10)
#define BUFFER_SIZE_FULL (1 << 20)

/* A sync into space that is written already need not log a new size. It pays for small batches. */
#define SMALL_BATCH (32 << 10)
#define ZEROS_AHEAD (256 << 10)

struct temporary_name {
    char text[sizeof((struct segment *)0)->name + sizeof SEGMENT_TEMPORARY_SUFFIX];
};

static struct temporary_name temporary_name(const struct segment *segment)
{
    struct temporary_name name;
    snprintf(name.text, sizeof name.text, "%s" SEGMENT_TEMPORARY_SUFFIX, segment->name);
    return name;
}

static void note(struct segment *segment, int result)
{
    if (!segment->error && result < 0)
        segment->error = result;
}

static void write_buffer(struct segment *segment)
{
    struct segment_buffer full = segment->buffers[0];
    if (!segment->error)
        note(segment,
             disk_write(&segment->disk, (struct disk_write){ segment->fd, full.data, segment->used,
                                                             segment->written }));
    segment->written += segment->used;
    segment->used = 0;
    if (segment->disk.in_flight.size) {
        segment->buffers[0] = segment->buffers[1];
        segment->buffers[1] = full;
    }
}

static char *make_room(struct segment *segment, size_t size)
{
    struct segment_buffer *buffer = &segment->buffers[0];
    if (segment->used && segment->used + size > BUFFER_SIZE_FULL)
        write_buffer(segment);
    if (segment->used + size > buffer->capacity && !segment->error) {
        size_t capacity = MAX(MIN(MAX(2 * buffer->capacity, BUFFER_SIZE_MIN), BUFFER_SIZE_FULL),
                              segment->used + size);
        char *grown = realloc(buffer->data, capacity);
        if (grown)
            *buffer = (struct segment_buffer){ grown, capacity };
        else
            note(segment, -ENOMEM);
    }
    return segment->error ? NULL : buffer->data + segment->used;
}

void segment_open(struct segment *segment, int folder_fd, const char *name, const char *boot_id,
                  bool may_use_ring)
{
    *segment = (struct segment){ .folder_fd = folder_fd,
                                 .disk.may_use_ring = may_use_ring,
                                 .batch = JOURNAL_CHECKPOINT };
    snprintf(segment->name, sizeof segment->name, "%s", name);
    segment->fd = openat(folder_fd, temporary_name(segment).text,
                         O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    note(segment,
         segment->fd < 0 ? negative_errno() : random_fill(&segment->salt, sizeof segment->salt));

    struct journal_header header = journal_header_make(JOURNAL_KIND, segment->salt, boot_id);
    char *room = make_room(segment, sizeof header);
    if (room)
        segment->used = (char *)mempcpy(room, &header, sizeof header) - room;
}

void segment_rest(struct segment *segment)
{
    disk_close(&segment->disk);
    for (int i = 0; i < 2; i++) {
        free(segment->buffers[i].data);
        segment->buffers[i] = (struct segment_buffer){ 0 };
    }
}

void segment_close(struct segment *segment)
{
    segment_rest(segment);
    if (segment->fd >= 0)
        close(segment->fd);
    if (segment->fd >= 0 && !segment->is_installed)
        unlinkat(segment->folder_fd, temporary_name(segment).text, 0);
    segment->fd = -1;
}

void *segment_reserve(struct segment *segment, size_t size)
{
    char *room = make_room(segment, sizeof(struct journal_record) + journal_padded(size));
    return room ? room + sizeof(struct journal_record) : NULL;
}

void segment_add(struct segment *segment, enum journal_type type, unsigned flags, uint32_t ring,
                 size_t size)
{
    struct journal_record *record =
        (struct journal_record *)(segment->buffers[0].data + segment->used);
    *record = (struct journal_record){ 0, size, { segment->batch }, type, flags, ring };
    journal_record_seal(record, segment->salt, segment_size(segment));
    segment->used += journal_footprint(record);
}

void segment_append(struct segment *segment, enum journal_type type, unsigned flags,
                    const void *body, size_t size)
{
    void *room = segment_reserve(segment, size);
    if (!room)
        return;
    memcpy(room, body, size);
    segment_add(segment, type, flags, 0, size);
}

static void write_zeros_ahead(struct segment *segment)
{
    static char zeros[ZEROS_AHEAD];
    if (segment->error || segment->written <= segment->zeroed)
        return;
    /* It only saves time, so a disk without room for it is no failure. */
    disk_write(&(struct disk){ 0 },
               (struct disk_write){ segment->fd, zeros, sizeof zeros, segment->written });
    segment->zeroed = segment->written + sizeof zeros;
}

static int install(struct segment *segment)
{
    if (renameat(segment->folder_fd, temporary_name(segment).text, segment->folder_fd,
                 segment->name) < 0)
        return negative_errno();
    segment->is_installed = true;
    return fsync(segment->folder_fd) < 0 ? negative_errno() : 0;
}

int segment_commit(struct segment *segment)
{
    if (segment->error || segment_size(segment) == segment->batch_start)
        return segment->error;
    segment_append(segment, JOURNAL_BATCH_END, 0, "", 0);
    write_buffer(segment);
    if (segment->is_installed && segment->written - segment->batch_start <= SMALL_BATCH)
        write_zeros_ahead(segment);
    if (!segment->error)
        note(segment, disk_sync(&segment->disk, segment->fd));
    if (!segment->error && !segment->is_installed)
        note(segment, install(segment));
    segment->batch++;
    segment->batch_start = segment->written;
    return segment->error;
}

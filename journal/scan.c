#include "journal/scan.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/error.h"

static int map_file(struct journal_scan *scan, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_from_errno("cannot read it: %m");
    if ((size_t)status.st_size < sizeof *scan->header)
        return error_set(-EBADMSG, "it has %jd bytes, too few for a journal",
                         (intmax_t)status.st_size);
    void *data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return error_from_errno("cannot read it: %m");
    scan->data = data;
    scan->size = status.st_size;
    /* A bad sector is an error here, and would be SIGBUS later. */
    return madvise(data, scan->size, MADV_POPULATE_READ) < 0
               ? error_from_errno("cannot read it: %m")
               : 0;
}

int journal_scan_open(struct journal_scan *scan, int folder_fd, const char *file)
{
    *scan = (struct journal_scan){ .offset = sizeof *scan->header, .batch = JOURNAL_CHECKPOINT };
    int fd = openat(folder_fd, file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno("cannot open it: %m");
    int r = map_file(scan, fd);
    close(fd);
    if (r < 0)
        return r;

    scan->header = (const void *)scan->data;
    return journal_header_check(scan->header, JOURNAL_KIND);
}

void journal_scan_close(struct journal_scan *scan)
{
    if (scan->data)
        munmap((void *)scan->data, scan->size);
    scan->data = NULL;
}

static const struct journal_record *record_at(const struct journal_scan *scan, size_t offset)
{
    const struct journal_record *record = (const void *)(scan->data + offset);
    if (offset + sizeof *record > scan->size || record->type < JOURNAL_DESCRIPTION ||
        record->type > JOURNAL_BATCH_END || journal_footprint(record) > scan->size - offset)
        return NULL;
    /* Each batch takes room, which spares most of a damaged stretch the checksum. */
    bool is_plausible = record->batch >= scan->batch &&
                        record->batch - scan->batch <= (offset - scan->offset) / sizeof *record;
    return is_plausible &&
                   record->checksum == journal_record_checksum(record, scan->header->salt, offset)
               ? record
               : NULL;
}

/* Returns the size of the file if there is none. */
static size_t find_record(const struct journal_scan *scan, size_t offset)
{
    while (offset < scan->size && !record_at(scan, offset))
        offset += JOURNAL_ALIGN;
    return offset < scan->size ? offset : scan->size;
}

static uint32_t find_last_batch(const struct journal_scan *scan)
{
    uint32_t last = scan->batch;
    for (size_t offset = scan->offset; (offset = find_record(scan, offset)) < scan->size;) {
        const struct journal_record *record = (const void *)(scan->data + offset);
        last = record->batch > last ? record->batch : last;
        offset += journal_footprint(record);
    }
    return last;
}

static bool only_zeros_are_left(const struct journal_scan *scan)
{
    const char *rest = scan->data + scan->offset;
    size_t size = scan->size - scan->offset;
    return size == 0 || (rest[0] == 0 && memcmp(rest, rest + 1, size - 1) == 0);
}

void journal_scan_note_damage(struct journal_scan *scan, size_t offset)
{
    if (scan->holes++ == 0)
        scan->first_hole = offset;
}

/* Returns whether a record follows the hole, and moves there. */
static bool pass_hole(struct journal_scan *scan)
{
    bool is_blank = only_zeros_are_left(scan);
    if (!scan->last_batch)
        scan->last_batch = is_blank ? scan->batch : find_last_batch(scan);
    if (scan->batch != JOURNAL_CHECKPOINT && scan->batch >= scan->last_batch) {
        scan->is_torn = !is_blank;
        return false;
    }
    journal_scan_note_damage(scan, scan->offset);
    size_t next = find_record(scan, scan->offset);
    if (next == scan->size)
        return false;
    scan->batch = ((const struct journal_record *)(scan->data + next))->batch;
    scan->offset = next;
    return true;
}

const struct journal_record *journal_scan_next(struct journal_scan *scan)
{
    const struct journal_record *record = record_at(scan, scan->offset);
    if (!record && pass_hole(scan))
        record = (const void *)(scan->data + scan->offset);
    if (record) {
        scan->offset += journal_footprint(record);
        scan->batch += record->type == JOURNAL_BATCH_END;
    }
    return record;
}

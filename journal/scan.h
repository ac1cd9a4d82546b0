/* Reads a journal's records, and tells a torn tail from damage.
 *
 * Only the last batch can have been in flight at a power cut, and any part of it can be missing. So
 * a hole is a torn tail unless a later batch follows it, or it lies in the checkpoint, which was
 * synced before the file got its name. Reading ends at a torn tail, and goes on after damage. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "journal/format.h"

struct journal_scan {
    const char *data;
    size_t size, offset;
    const struct journal_header *header;
    uint32_t batch;      /* the one that the next record belongs to */
    uint32_t last_batch; /* in the whole file, once a hole has made that matter */

    bool is_torn;
    size_t holes, first_hole; /* damage, and the offset of the first */
};

/* -EBADMSG: it is no journal. -EPROTO: it is of a later version. Close it after any result. */
int journal_scan_open(struct journal_scan *scan, int folder_fd, const char *file);
void journal_scan_close(struct journal_scan *scan);

/* NULL at the end. The records stay valid until the close. */
const struct journal_record *journal_scan_next(struct journal_scan *scan);

void journal_scan_note_damage(struct journal_scan *scan, size_t offset);

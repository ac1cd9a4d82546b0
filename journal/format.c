#include "journal/format.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lanebus.h"
#include "shm/error.h"

uint32_t journal_header_checksum(const struct journal_header *header)
{
    return XXH3_64bits(&header->salt, sizeof *header - offsetof(struct journal_header, salt));
}

uint32_t journal_record_checksum(const struct journal_record *record, uint64_t salt,
                                 uint64_t offset)
{
    size_t skipped = sizeof record->checksum;
    return XXH3_64bits_withSeed((const char *)record + skipped,
                                sizeof *record - skipped + record->size, salt + offset);
}

struct journal_header journal_header_make(const struct journal_kind *kind, uint64_t salt,
                                          const char *boot_id)
{
    struct journal_header header = { .version = kind->version, .salt = salt };
    memcpy(header.magic, kind->magic, sizeof header.magic);
    snprintf(header.boot_id, sizeof header.boot_id, "%s", boot_id);
    header.checksum = journal_header_checksum(&header);
    return header;
}

int journal_header_check(const struct journal_header *header, const struct journal_kind *kind)
{
    if (memcmp(header->magic, kind->magic, sizeof header->magic) != 0)
        return error_set(-EBADMSG, "it does not start as a %s does", kind->noun);
    if (header->version != kind->version)
        return error_set(
            -EPROTO, "it has format version %u, and lanebus " LANEBUS_VERSION " reads version %u",
            header->version, kind->version);
    return header->checksum == journal_header_checksum(header)
               ? 0
               : error_set(-EBADMSG, "its header is damaged");
}

void journal_record_seal(struct journal_record *record, uint64_t salt, uint64_t offset)
{
    size_t size = record->size;
    if (size % JOURNAL_ALIGN)
        memset((char *)(record + 1) + size, 0, journal_padded(size) - size);
    record->checksum = journal_record_checksum(record, salt, offset);
}

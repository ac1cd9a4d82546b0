#include "journal/format.h"

#include <stddef.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

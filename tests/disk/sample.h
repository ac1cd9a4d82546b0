/* A small journal that a real daemon wrote, and what the format promises of a spoiled copy.
 * It is CHANNEL's, a queue, and its last batch has a transaction. */
#pragma once

#include "tests/disk/files.h"
#include "tests/support/fixture.h"

/* Each message is one of these letters. Those in capitals were sent in transactions. */
#define SAMPLE_LETTERS "abCDEfgHIJ"

struct sample {
    struct path path;
    struct bytes bytes; /* lives until the test ends */
    size_t record_count;
    const struct journal_record *records[64];
};

struct verdict {
    bool is_readable;
    size_t first_hole; /* 0 unless it is damaged; a torn tail is not */
    char letters[sizeof(SAMPLE_LETTERS)];
};

/* Ends with the power off. */
struct sample sample_write(struct fixture *fixture);

size_t sample_offset(const struct sample *sample, size_t record);

enum harm { CUT, BLANK_THE_REST, FLIP_A_BIT, BLANK_A_STRETCH, HARMS };

/* Puts a spoiled copy in the sample's place, and says what must be read from it. The offset lies
 * after the header. */
struct verdict sample_spoil(const struct sample *sample, enum harm harm, size_t offset);

#include "tests/disk/sample.h"

#include "tests/support/client.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { STRETCH = 200 };

static void send_letters(struct lanebus_producer *out)
{
    bool in_transaction = false;
    for (const char *letter = SAMPLE_LETTERS; *letter; letter++) {
        if (isupper(*letter) && !in_transaction)
            assert_ok(lanebus_transaction_begin(out));
        assert_ok(lanebus_send(out, letter, 1));
        in_transaction = isupper(*letter) && isupper(letter[1]);
        if (isupper(*letter) && !in_transaction)
            assert_ok(lanebus_transaction_commit(out));
    }
}

/* Leaves out what follows the batch of the last message, for that depends on timing. */
static void list_records(struct sample *sample)
{
    struct journal_scan scan;
    assert_ok(journal_scan_open(&scan, AT_FDCWD, sample->path.text));
    char *copy = memcpy(shared_memory(scan.size), scan.data, scan.size);
    const struct journal_record *record;
    size_t messages = 0;
    do {
        assert_non_null(record = journal_scan_next(&scan));
        assert_true(sample->record_count < COUNT_OF(sample->records));
        sample->records[sample->record_count++] =
            (const void *)(copy + ((const char *)record - scan.data));
        messages += record->type == JOURNAL_MESSAGE;
    } while (messages < strlen(SAMPLE_LETTERS) || record->type != JOURNAL_BATCH_END);
    sample->bytes = (struct bytes){ copy, scan.offset };
    journal_scan_close(&scan);
}

struct sample sample_write(struct fixture *fixture)
{
    assert_ok(lanebus_channel_create(fixture->bus, CHANNEL, QUEUE(.persist = LANEBUS_PERSIST_ALL)));
    send_letters(open_producer(fixture->bus, CHANNEL));
    fixture_power_off(fixture);
    struct sample sample = { .path = only_file(fixture->state, "*.journal") };
    list_records(&sample);
    return sample;
}

size_t sample_offset(const struct sample *sample, size_t record)
{
    return (const char *)sample->records[record] - sample->bytes.data;
}

/* Its padding must be there, but may hold anything. */
static bool is_intact(const struct sample *sample, size_t index, struct bytes copy)
{
    const struct journal_record *record = sample->records[index];
    size_t offset = sample_offset(sample, index), size = sizeof(*record) + record->size;
    return offset + journal_padded(size) <= copy.size &&
           memcmp(record, copy.data + offset, size) == 0;
}

/* Whether it is intact, and all the rest of its transaction too. */
static bool counts(const struct sample *sample, size_t index, struct bytes copy)
{
    if (!(sample->records[index]->flags & JOURNAL_TRANSACTED))
        return is_intact(sample, index, copy);
    while (sample->records[index - 1]->flags & JOURNAL_TRANSACTED)
        index--;
    while (is_intact(sample, index, copy) && sample->records[index]->type != JOURNAL_GROUP_END)
        index++;
    return is_intact(sample, index, copy);
}

static struct verdict judge(const struct sample *sample, struct bytes copy)
{
    size_t hole = 0, letters = 0;
    while (hole < sample->record_count && is_intact(sample, hole, copy))
        hole++;
    bool is_damaged =
        hole < sample->record_count && sample->records[hole]->batch == JOURNAL_CHECKPOINT;
    for (size_t i = hole; i < sample->record_count; i++)
        is_damaged |=
            is_intact(sample, i, copy) && sample->records[i]->batch > sample->records[hole]->batch;

    struct verdict verdict = { .first_hole = is_damaged ? sample_offset(sample, hole) : 0 };
    for (size_t i = 0; i < (is_damaged ? sample->record_count : hole); i++) {
        const struct journal_record *record = sample->records[i];
        if (record->type == JOURNAL_DESCRIPTION && is_intact(sample, i, copy))
            verdict.is_readable = true;
        if (record->type == JOURNAL_MESSAGE && counts(sample, i, copy))
            verdict.letters[letters++] = *(const char *)(journal_message_of(record) + 1);
    }
    return verdict;
}

struct verdict sample_spoil(const struct sample *sample, enum harm harm, size_t offset)
{
    struct bytes copy = { malloc(sample->bytes.size), sample->bytes.size };
    assert_non_null(copy.data);
    memcpy(copy.data, sample->bytes.data, copy.size);
    if (harm == CUT)
        copy.size = offset;
    else if (harm == FLIP_A_BIT)
        ((uint8_t *)copy.data)[offset] ^= 1 << (offset % 7);
    else
        memset(copy.data + offset, 0,
               MIN(copy.size - offset, harm == BLANK_A_STRETCH ? STRETCH : SIZE_MAX));
    file_write(sample->path.text, copy);
    struct verdict verdict = judge(sample, copy);
    free(copy.data);
    return verdict;
}

#include "cli/recording/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "shm/error.h"

/* Spreads the cost of a read, and still fits a core's cache. */
#define BUFFER_SIZE ((size_t)256 << 10)

static size_t unread(const struct decoder *decoder)
{
    return decoder->filled - decoder->at;
}

static void advance(struct decoder *decoder, size_t size)
{
    decoder->at += size;
    decoder->offset += size;
}

/* The buffer grows only when one record fills it, so no size in the file can ask for memory. */
static int read_more(struct decoder *decoder)
{
    decoder->filled = unread(decoder);
    if (decoder->at > 0)
        memmove(decoder->buffer, decoder->buffer + decoder->at, decoder->filled);
    decoder->at = 0;
    if (decoder->filled == decoder->capacity) {
        size_t capacity = MAX(2 * decoder->capacity, BUFFER_SIZE);
        char *buffer = realloc(decoder->buffer, capacity);
        if (!buffer)
            return error_set(-ENOMEM, "out of memory");
        decoder->buffer = buffer;
        decoder->capacity = capacity;
    }
    ssize_t size = read(decoder->fd, decoder->buffer + decoder->filled,
                        MIN(decoder->capacity - decoder->filled, BUFFER_SIZE));
    if (size < 0)
        return error_from_errno("cannot read it: %m");
    decoder->filled += (size_t)size;
    decoder->is_exhausted = size == 0;
    return 0;
}

static void note_damage(struct decoder *decoder)
{
    if (!decoder->is_in_hole && decoder->holes++ == 0)
        decoder->first_hole = decoder->sound_end;
    decoder->is_in_hole = true;
}

/* Takes the next record that has the right checksum. NULL if the buffer holds no more. */
static const struct journal_record *take_record(struct decoder *decoder)
{
    if (decoder->is_whole && unread(decoder) > 0) {
        note_damage(decoder);
        advance(decoder, unread(decoder));
    }
    while (unread(decoder) >= sizeof(struct journal_record)) {
        const struct journal_record *record = (const void *)(decoder->buffer + decoder->at);
        uint64_t offset = decoder->offset;
        if (record->type == 0 ||
            record->size_check != recording_size_check(record->size, decoder->salt, offset)) {
            /* A power cut can leave zeros at the end, so those are damage only if more follows. */
            if (record->checksum || record->size)
                note_damage(decoder);
            advance(decoder, JOURNAL_ALIGN);
            continue;
        }
        if (offset != decoder->sound_end)
            note_damage(decoder);
        if (journal_footprint(record) > unread(decoder))
            break;
        advance(decoder, journal_footprint(record));
        if (record->checksum == journal_record_checksum(record, decoder->salt, offset))
            return record;
        note_damage(decoder);
    }
    return NULL;
}

static int read_header(struct decoder *decoder)
{
    struct journal_header header;
    do {
        int r = read_more(decoder);
        if (r < 0)
            return r;
    } while (unread(decoder) < sizeof header && !decoder->is_exhausted);

    /* What a cut took is filled in from a sound header, so that the rest is still checked. */
    header = journal_header_make(RECORDING_KIND, 0, "");
    size_t size = MIN(unread(decoder), sizeof header);
    memcpy(&header, decoder->buffer, size);
    if (size < sizeof header)
        header.checksum = journal_header_checksum(&header);
    advance(decoder, size);
    decoder->sound_end = size;
    decoder->salt = header.salt;
    if (memcmp(header.magic, JOURNAL_MAGIC, sizeof header.magic) == 0)
        return error_set(-EBADMSG, "it is a channel's journal, not a recording");
    return journal_header_check(&header, RECORDING_KIND);
}

static int read_channels(struct decoder *decoder, const struct journal_record *record)
{
    const char *names = journal_body(record);
    size_t count = 0;
    bool is_sound =
        record->type == RECORDING_CHANNELS && record->size > 0 && !names[record->size - 1];
    for (size_t at = 0; is_sound && at < record->size; at += strlen(names + at) + 1)
        is_sound = ++count <= RECORDING_CHANNELS_MAX && lanebus_check_name(names + at) == 0;
    if (!is_sound)
        return -EBADMSG;

    decoder->names = malloc(record->size);
    decoder->channels = calloc(count, sizeof *decoder->channels);
    if (!decoder->names || !decoder->channels)
        return error_set(-ENOMEM, "out of memory");
    const char *name = memcpy(decoder->names, names, record->size);
    for (; decoder->channel_count < count; name += strlen(name) + 1)
        decoder->channels[decoder->channel_count++].name = name;
    decoder->sound_end = decoder->offset;
    return 0;
}

int decoder_open(struct decoder *decoder, int fd)
{
    *decoder = (struct decoder){ .fd = fd };
    const struct journal_record *record = NULL;
    int r = read_header(decoder);
    while (r == 0 && !(record = take_record(decoder)) && !decoder->is_exhausted && !decoder->holes)
        r = read_more(decoder);
    if (r < 0)
        return r;
    if (record)
        r = read_channels(decoder, record);
    return r == -EBADMSG || decoder->holes ? error_set(-EBADMSG, "its list of channels is damaged")
                                           : r;
}

void decoder_close(struct decoder *decoder)
{
    free(decoder->buffer);
    free(decoder->names);
    free(decoder->channels);
    *decoder = (struct decoder){ .fd = -1 };
}

static bool decode_message(const struct journal_record *record, struct recorded_message *out)
{
    const struct journal_message *body = journal_body(record);
    uint16_t properties_size = 0;
    size_t overhead = sizeof *body;
    if (record->flags & JOURNAL_PROPERTIES && record->size >= sizeof properties_size) {
        memcpy(&properties_size, (const char *)body + record->size - sizeof properties_size,
               sizeof properties_size);
        overhead += properties_size + sizeof properties_size;
    }
    if (record->size < overhead)
        return false;
    out->message = (struct lanebus_message){ .data = body + 1,
                                             .size = record->size - overhead,
                                             .serial = body->ticket,
                                             .sender = body->sender,
                                             .sender_pid = body->pid,
                                             .sender_uid = body->uid,
                                             .time_ns = body->sent,
                                             .priority = record->ring % LANEBUS_LANES,
                                             .deliveries = 1,
                                             .properties_size = properties_size };
    out->channel = record->ring / LANEBUS_LANES;
    out->moment_ns = body->expiry;
    return true;
}

/* Returns whether the record makes sense. Only a message's fills `message`. */
static bool decode(struct decoder *decoder, const struct journal_record *record,
                   struct recorded_message *message)
{
    size_t channel = record->ring / LANEBUS_LANES;
    if (channel >= decoder->channel_count)
        return false;
    if (record->type == JOURNAL_MESSAGE)
        return decode_message(record, message);
    if (record->type == RECORDING_LOSS && record->size == sizeof(uint64_t)) {
        decoder->channels[channel].lost += *(const uint64_t *)journal_body(record);
        return true;
    }
    decoder->is_whole = record->type == RECORDING_END;
    return decoder->is_whole;
}

ssize_t decoder_next(struct decoder *decoder, struct recorded_message *messages, size_t capacity)
{
    size_t count = 0;
    while (count < capacity) {
        const struct journal_record *record = take_record(decoder);
        if (!record) {
            if (count > 0 || decoder->is_exhausted)
                break;
            int r = read_more(decoder);
            if (r < 0)
                return r;
        } else if (decode(decoder, record, &messages[count])) {
            decoder->sound_end = messages[count].end = decoder->offset;
            decoder->is_in_hole = false;
            count += record->type == JOURNAL_MESSAGE;
        } else {
            note_damage(decoder);
        }
    }
    return (ssize_t)count;
}

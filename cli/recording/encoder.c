#include "cli/recording/encoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "shm/error.h"
#include "shm/random.h"

/* Spreads the cost of a write, and still fits a core's cache. */
#define BUFFER_SIZE ((size_t)256 << 10)

int encoder_flush(struct encoder *encoder)
{
    for (size_t done = 0; done < encoder->used && !encoder->error;) {
        ssize_t size = write(encoder->fd, encoder->buffer + done, encoder->used - done);
        if (size < 0)
            encoder->error = negative_errno();
        else
            done += (size_t)size;
    }
    if (!encoder->error)
        encoder->messages_written = encoder->messages;
    encoder->written += encoder->used;
    encoder->used = 0;
    return encoder->error;
}

/* NULL after a failure. */
static char *make_room(struct encoder *encoder, size_t size)
{
    if (encoder->used + size > BUFFER_SIZE)
        encoder_flush(encoder);
    if (size > encoder->capacity && !encoder->error) {
        free(encoder->buffer);
        encoder->capacity = MAX(size, BUFFER_SIZE);
        encoder->buffer = malloc(encoder->capacity);
        if (!encoder->buffer)
            encoder->error = -ENOMEM;
    }
    return encoder->error ? NULL : encoder->buffer + encoder->used;
}

/* Returns where the body goes, or NULL. close_record() follows once it is there. */
static void *open_record(struct encoder *encoder, uint8_t type, uint8_t flags, size_t ring,
                         size_t size)
{
    struct journal_record *record =
        (void *)make_room(encoder, sizeof *record + journal_padded(size));
    if (!record)
        return NULL;
    *record = (struct journal_record){ .size = size, .type = type, .flags = flags, .ring = ring };
    return record + 1;
}

static void close_record(struct encoder *encoder)
{
    struct journal_record *record = (void *)(encoder->buffer + encoder->used);
    uint64_t offset = encoder->written + encoder->used;
    record->size_check = recording_size_check(record->size, encoder->salt, offset);
    journal_record_seal(record, encoder->salt, offset);
    encoder->used += journal_footprint(record);
}

void encoder_begin(struct encoder *encoder, int fd, char *const *channels, size_t count)
{
    *encoder = (struct encoder){ .fd = fd };
    encoder->error = random_fill(&encoder->salt, sizeof encoder->salt);
    struct journal_header *header = (void *)make_room(encoder, sizeof *header);
    if (!header)
        return;
    *header = journal_header_make(RECORDING_KIND, encoder->salt, "");
    encoder->used += sizeof *header;

    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(channels[i]) + 1;
    char *names = open_record(encoder, RECORDING_CHANNELS, 0, 0, size);
    if (!names)
        return;
    for (size_t i = 0; i < count; i++)
        names = stpcpy(names, channels[i]) + 1;
    close_record(encoder);
}

void encoder_add_message(struct encoder *encoder, size_t channel,
                         const struct lanebus_message *message, int64_t moment_ns)
{
    /* The properties follow the data, here as in the channel. */
    uint16_t properties_size = message->properties_size;
    size_t size = message->size + properties_size;
    struct journal_message *body = open_record(
        encoder, JOURNAL_MESSAGE,
        (properties_size ? JOURNAL_PROPERTIES : 0) | (message->serial ? 0 : JOURNAL_NO_ID),
        channel * LANEBUS_LANES + (size_t)message->priority,
        sizeof *body + size + (properties_size ? sizeof properties_size : 0));
    if (!body)
        return;
    *body = (struct journal_message){ .seq = encoder->messages++,
                                      .ticket = message->serial,
                                      .sender = message->sender,
                                      .sent = message->time_ns,
                                      .expiry = moment_ns,
                                      .pid = message->sender_pid,
                                      .uid = message->sender_uid };
    char *end = mempcpy(body + 1, message->data, size);
    if (properties_size)
        memcpy(end, &properties_size, sizeof properties_size);
    close_record(encoder);
}

void encoder_add_loss(struct encoder *encoder, size_t channel, uint64_t count)
{
    uint64_t *body = open_record(encoder, RECORDING_LOSS, 0, channel * LANEBUS_LANES, sizeof *body);
    if (!body)
        return;
    *body = count;
    close_record(encoder);
}

int encoder_end(struct encoder *encoder)
{
    if (open_record(encoder, RECORDING_END, 0, 0, 0))
        close_record(encoder);
    encoder_flush(encoder);
    free(encoder->buffer);
    encoder->buffer = NULL;
    return encoder->error;
}

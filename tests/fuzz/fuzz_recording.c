/* A recording: it is decoded, and each message's properties are made ready to be sent again. */
#include <sys/mman.h>
#include <unistd.h>

#include "cli/recording/decoder.h"
#include "cli/recording/property_copy.h"
#include "tests/fuzz/fuzz.h"

/* Gives its checks to the first chain of records, or nearly every change would be damage. */
static void seal(uint8_t *data, size_t size)
{
    struct journal_header *header = (struct journal_header *)data;
    header->checksum = journal_header_checksum(header);
    for (size_t offset = sizeof *header; offset + sizeof(struct journal_record) <= size;) {
        struct journal_record *record = (struct journal_record *)(data + offset);
        record->size_check = recording_size_check(record->size, header->salt, offset);
        if (journal_footprint(record) <= size - offset)
            journal_record_seal(record, header->salt, offset);
        offset += journal_footprint(record);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size = LLVMFuzzerMutate(data, size, capacity);
    if (size >= sizeof(struct journal_header) && seed % 8)
        seal(data, size);
    return size;
}

static void check_message(const struct decoder *decoder, const struct recorded_message *recorded,
                          const uint8_t *file)
{
    static struct lanebus_properties *properties;
    require(properties || lanebus_properties_new(&properties) == 0);
    const struct lanebus_message *message = &recorded->message;
    require(recorded->channel < decoder->channel_count);
    require(lanebus_check_name(decoder->channels[recorded->channel].name) == 0);
    require(memmem(file, recorded->end, message->data, message->size + message->properties_size));
    property_copy_all(properties, message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("recording", 0);
    require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    struct decoder decoder;
    if (decoder_open(&decoder, fd) == 0) {
        struct recorded_message messages[3];
        uint64_t end = 0;
        ssize_t count;
        while ((count = decoder_next(&decoder, messages, COUNT_OF(messages))) > 0)
            for (ssize_t i = 0; i < count; i++) {
                require(messages[i].end > end && messages[i].end <= size);
                end = messages[i].end;
                check_message(&decoder, &messages[i], data);
            }
        require(count == 0);
        require(!decoder.is_whole || decoder.holes || decoder.sound_end == size);
    }
    decoder_close(&decoder);
    close(fd);
    return 0;
}

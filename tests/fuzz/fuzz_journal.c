/* A journal: the daemon scans it, loads it and restores its channel, which a client then reads. */
#include "journal/format.h"
#include "tests/fuzz/rig.h"

#define RECEIVES_MAX 100

/* Gives a checksum to whatever can be a record, or nearly every change would be seen as damage. */
static void repair_checksums(uint8_t *data, size_t size)
{
    struct journal_header *header = (struct journal_header *)data;
    if (size < sizeof *header)
        return;
    header->checksum = journal_header_checksum(header);
    for (size_t offset = sizeof *header; offset + sizeof(struct journal_record) <= size;) {
        struct journal_record *record = (struct journal_record *)(data + offset);
        size_t footprint = journal_footprint(record);
        bool is_record = record->type >= JOURNAL_DESCRIPTION && record->type <= JOURNAL_BATCH_END &&
                         footprint <= size - offset;
        if (is_record)
            record->checksum = journal_record_checksum(record, header->salt, offset);
        offset += is_record ? footprint : JOURNAL_ALIGN;
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    /* Mostly in place, since a change of length shifts all the records after it. */
    size_t start = rand_r(&seed) % (size + 1), length = MIN(size - start, 16);
    if (length && rand_r(&seed) % 4)
        LLVMFuzzerMutate(data + start, length, length);
    else
        size = LLVMFuzzerMutate(data, size, capacity);
    if (rand_r(&seed) % 8)
        repair_checksums(data, size);
    return size;
}

static void read_channel(const char *name, const char *subscription)
{
    struct lanebus_consumer_options options = { .size = sizeof options,
                                                .subscription = subscription };
    struct lanebus_consumer *consumer;
    struct lanebus_message message;
    if (lanebus_consumer_open(rig.bus, name, &options, &consumer) < 0)
        return;
    for (int i = 0; i < RECEIVES_MAX && lanebus_receive(consumer, &message, 0) == 0; i++)
        rig_check_message(&message);
    lanebus_consumer_close(&consumer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rig_put_file("1" JOURNAL_SUFFIX, data, size);
    rig_open();
    struct lanebus_stat *stat;
    require(lanebus_stat(rig.bus, NULL, &stat) == 0);
    for (size_t i = 0; i < stat->channel_count; i++) {
        const struct lanebus_channel_stat *channel = stat->channels[i];
        require(channel->journal_error == 0); /* so what was restored could be walked again */
        read_channel(channel->name, NULL);
        for (size_t s = 0; s < channel->subscription_count; s++)
            read_channel(channel->name, channel->subscriptions[s].name);
    }
    free(stat);
    rig_check_bus();
    rig_close();
    return 0;
}

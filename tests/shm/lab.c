#include "tests/shm/lab.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shm/settings.h"

static int make_object(uint64_t size)
{
    int fd = memfd_create("lab", MFD_CLOEXEC);
    assert_system(fd);
    assert_system(ftruncate(fd, (off_t)size));
    return fd;
}

struct lab *lab_open_with(void **state, struct lanebus_settings stated)
{
    struct lab *lab = *state = calloc(1, sizeof *lab);
    assert_non_null(lab);
    assert_ok(settings_check(&stated));
    lab->settings = settings_resolve(&(struct lanebus_settings){ 0 }, &stated);
    struct geometry geometry = geometry_from_settings(&lab->settings);
    int messages = make_object(geometry.messages_size),
        cursors = make_object(geometry.cursors_size);
    assert_ok(channel_map(&lab->channel, "lab", &geometry, messages, cursors, true));
    close(messages);
    close(cursors);
    assert_ok(slots_format(&lab->channel));
    slots_set_live(&lab->channel, &lab->settings);
    assert_ok(fencing_join());
    return lab;
}

int lab_teardown(void **state)
{
    struct lab *lab = *state;
    for (size_t i = 0; i < lab->allocation_count; i++)
        free(lab->allocations[i]);
    channel_unmap(&lab->channel);
    free(lab);
    return 0;
}

static void *allocate(struct lab *lab, size_t size)
{
    assert_true(lab->allocation_count < LAB_PEERS_MAX);
    void *memory = lab->allocations[lab->allocation_count++] = calloc(1, size);
    assert_non_null(memory);
    return memory;
}

struct writer *lab_writer(struct lab *lab, uint32_t slot)
{
    struct writer *writer = allocate(lab, sizeof *writer);
    struct carver measure = { 0 };
    assert_ok(slots_open_producer(&lab->channel, slot));
    writer_init(writer, &lab->channel, slot, &measure);
    writer_init(writer, &lab->channel, slot,
                &(struct carver){ .base = allocate(lab, measure.used) });
    assert_ok(writer_open(writer, (struct origin){ .sender = slot }));
    return writer;
}

struct writer *lab_untimed_writer(struct lab *lab, uint32_t slot)
{
    struct writer *writer = lab_writer(lab, slot);
    writer_set_hints(writer, LANEBUS_HINT_NO_TIME);
    return writer;
}

struct reader *lab_reader(struct lab *lab, uint32_t slot, struct reader_options options)
{
    struct reader *reader = allocate(lab, sizeof *reader);
    struct carver measure = { 0 };
    assert_ok(slots_open_consumer(&lab->channel, slot));
    if (!options.is_shared) {
        options.subscription = slot;
        options.gets_history = true;
        assert_ok(slots_open_subscription(&lab->channel, slot, &(struct lanebus_failure){ 0 }));
    }
    reader_init(reader, &lab->channel, slot, options, &measure);
    reader_init(reader, &lab->channel, slot, options,
                &(struct carver){ .base = allocate(lab, measure.used) });
    assert_ok(reader_open(reader));
    return reader;
}

int lab_draft(struct writer *writer, int priority, size_t size, uint64_t key, struct draft *draft)
{
    int r = writer_admit(writer, priority, size);
    if (r > 0)
        return writer_count_unsent(writer, r);
    if (r == 0)
        r = writer_begin(writer, priority, size, draft);
    if (r == 0)
        payload_fill(draft->payload, size, key);
    return r;
}

int lab_send(struct writer *writer, int priority, size_t size, uint64_t key)
{
    struct draft draft;
    int r = lab_draft(writer, priority, size, key, &draft);
    if (r == 0)
        writer_finish(writer, &draft, size, writer_clock(writer), 0);
    return r;
}

int lab_receive(struct reader *reader, struct lanebus_message *message)
{
    if (reader_next_in_streak(reader, message))
        return 0;
    return reader_stays_empty(reader) ? -EAGAIN : reader_next(reader, message, false);
}

struct lanebus_message lab_expect(struct reader *reader, size_t size, uint64_t key)
{
    struct lanebus_message message = { 0 };
    assert_ok(lab_receive(reader, &message));
    assert_int_equal(message.size, size);
    assert_true(payload_matches(message.data, size, key));
    return message;
}

void lab_expect_nothing(struct reader *reader)
{
    assert_result(lab_receive(reader, &(struct lanebus_message){ 0 }), -EAGAIN);
}

unsigned lab_count_blocks(const struct lab *lab, enum block_kind kind)
{
    unsigned count = 0;
    for (struct block_scan scan = { 0 }; pool_next(&lab->channel, &scan);)
        count += block_kind(scan.owner) == kind;
    return count;
}

#include "daemon/dead_letter.h"

#include <string.h>

#include "daemon/scratch.h"
#include "shm/lease.h"
#include "shm/message.h"
#include "shm/slots.h"
#include "shm/writer.h"

static int send_copy(struct writer *writer, struct channel *from, const struct lease *lease)
{
    struct walker walker;
    struct lanebus_message message;
    struct draft draft;
    int r = message_from_lease(lease, from, &walker, &message);
    size_t size = record_size(walker.word);
    if (r != 0 || (r = writer_admit(writer, message.priority, size)) != 0 ||
        (r = writer_begin(writer, message.priority, size, &draft)) != 0)
        return r;
    memcpy(draft.payload, message.data, size);
    draft.flags = walker.word & RECORD_PROPERTIES;
    writer->origin.pid = message.sender_pid;
    writer->origin.uid = message.sender_uid;
    writer_set_hints(writer, 0); /* which states the origin again */
    writer_finish(writer, &draft, size, message.time_ns, writer->admission.settings.qos.ttl_ms);
    return 0;
}

static uint64_t send_parked(struct writer *writer, struct channel *from)
{
    uint64_t moved = 0;
    for (struct lease_scan scan = { 0 }; lease_next(from, &scan);) {
        if (lease_state(scan.word) != LEASE_PARKED)
            continue;
        int r = send_copy(writer, from, scan.lease);
        if (r == 0)
            moved += lease_drop(from, scan.index, scan.word);
        else if (r != -EMSGSIZE)
            break;
    }
    return moved;
}

static uint64_t move_through_slot(struct registry *registry, struct channel *from,
                                  struct channel *to, uint32_t slot)
{
    struct writer writer;
    struct carver memory = { 0 };
    size_t size;
    uint64_t moved = 0;
    writer_init(&writer, to, slot, &memory);
    if (scratch_map(&memory, &size) == 0 && slots_open_producer(to, slot) == 0) {
        writer_init(&writer, to, slot, &memory);
        if (writer_open(&writer, (struct origin){ .sender = registry_new_id(registry) }) == 0)
            moved = send_parked(&writer, from);
        slots_close_producer(to, slot);
        if (moved)
            slots_wake_consumers(to);
    }
    scratch_unmap(&memory, size);
    return moved;
}

bool dead_letter_move_parked(struct registry *registry, struct hosted *from)
{
    /* A queue keeps what it is sent until somebody comes to look. */
    const struct lanebus_settings queue = { .stated = LANEBUS_SET_KIND | LANEBUS_SET_DEAD_LETTER,
                                            .kind = LANEBUS_QUEUE };
    const char *name = from->settings.dead_letter;
    struct hosted *to;
    if ((registry_find(registry, name, &to) < 0 &&
         registry_obtain(registry, name, &queue, true, &to) < 0) ||
        to == from)
        return false;

    struct table *producers = &to->members[PRODUCER];
    int slot = producers->count < to->settings.max_producers ? table_add(producers, to) : -1;
    uint64_t moved = slot < 0 ? 0 : move_through_slot(registry, &from->channel, &to->channel, slot);
    if (slot >= 0)
        table_remove(producers, slot);
    counter_add(&from->channel.header->dead_lettered, moved);
    registry_review_later(to);
    registry_review_later(from);
    return moved;
}

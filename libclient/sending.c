#include "libclient/sending.h"

#include <string.h>

#include "libclient/properties.h"

struct request_for_room {
    struct writer *writer;
    unsigned lane;
    size_t size;
};

static int try_for_room(void *context, int64_t *look_by)
{
    const struct request_for_room *request = context;
    int r = writer_admit(request->writer, request->lane, request->size);
    int64_t expiry = request->writer->admission.first_expiry;
    if (r == -EAGAIN && expiry != NEVER)
        *look_by = MIN(*look_by, deadline_after(expiry - clock_ns(EXPIRY_CLOCK)));
    return r;
}

static int admit(struct lanebus_producer *producer, unsigned lane, size_t size)
{
    struct writer *writer = &producer->writer;
    const struct admission *admission = &writer->admission;
    if (producer->timeout_ns > 0 && admission->settings.when_full == LANEBUS_FULL_BLOCK &&
        lane != ALARM_LANE && pressure_is_high(&admission->census) &&
        !writer_has_budget(writer, lane, size))
        pressure_relieve(&producer->pressure, &admission->census, producer->timeout_ns);

    int r = writer_admit(writer, lane, size);
    if (r == -EAGAIN && producer->timeout_ns > 0) {
        producer->waiter.pauses = pressure_pauses(&admission->census);
        bell_notify(&writer->ringer, ALL_LANES); /* a batch's earlier messages must be taken */
        r = waiter_wait(&producer->waiter, deadline_after(producer->timeout_ns), try_for_room,
                        &(struct request_for_room){ writer, lane, size });
    }
    producer_update_qos(producer);
    if (r != -EAGAIN && r != -ENOBUFS)
        return r;
    r = admission_refuse(&writer->admission, r);
    if (producer->room_poller)
        room_update(producer, lane, size);
    return r;
}

static int check_ready(struct lanebus_producer *producer, const struct lanebus_qos *given)
{
    struct writer *writer = &producer->writer;
    if (unlikely(!producer->attachment))
        return producer_check_bound(producer);
    if (unlikely(producer->reservation.draft.tail))
        return error_reserving();
    if (unlikely(load_relaxed(&writer->signals->epoch) != writer->admission.epoch))
        producer_refresh(producer, true);
    /* An unbound producer's own mode has yet to meet this channel. */
    return given || producer->own_qos.delivery_mode
               ? producer_check_qos(producer, given ? given : &producer->qos)
               : 0;
}

int sending_begin(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *given,
                  bool is_reservation, struct reservation *begun)
{
    int r = check_ready(producer, given);
    if (r < 0)
        return r;
    const struct lanebus_qos *qos = given ? given : &producer->qos;
    const struct lanebus_properties *properties = qos->properties;
    unsigned lane = qos->priority;
    size_t extra = properties_footprint(properties), total = MAX(size, size + extra);
    begun->size = size;
    begun->ttl_ms = qos->ttl_ms;
    begun->verdict = 0;

    struct writer *writer = &producer->writer;
    bool journals = writer->channel->geometry.journals;
    bool is_transient = journals && qos->delivery_mode == LANEBUS_TRANSIENT;
    begun->waits_for_disk = journals && !is_transient && !producer->is_pipelined;
    if (unlikely(producer->in_transaction)) {
        if ((r = staging_begin(producer, total, qos, &begun->draft)) < 0)
            return r;
    } else if (journals && !is_transient && (r = durable_check(producer)) < 0) {
        return r;
    } else if (writer_stretch_covers(&writer->tails[lane], total)) {
        begun->draft = writer_draft_at(&writer->tails[lane], total);
    } else {
        begun->verdict = admit(producer, lane, total);
        if (begun->verdict < 0 || (begun->verdict > 0 && !is_reservation))
            return begun->verdict;
        if ((r = writer_begin(writer, lane, total, &begun->draft)) < 0)
            return r;
    }
    if (extra) {
        properties_write(properties, (char *)begun->draft.payload + size);
        begun->draft.flags = RECORD_PROPERTIES;
    }
    if (is_transient)
        begun->draft.flags |= RECORD_TRANSIENT;
    return 0;
}

int sending_finish(struct lanebus_producer *producer, const struct reservation *begun, size_t size,
                   int64_t now)
{
    const struct draft *draft = &begun->draft;
    size_t extra = draft->size - begun->size;
    if (extra && size < begun->size)
        memmove((char *)draft->payload + size, (char *)draft->payload + begun->size, extra);
    if (unlikely(producer->in_transaction)) {
        staging_finish(producer, draft, size + extra, begun->ttl_ms);
        return 0;
    }
    writer_finish(&producer->writer, draft, size + extra, now, begun->ttl_ms);
    writer_notify(&producer->writer, draft->tail);
    /* A stretch never takes the last of the room, so the send that does comes this way. */
    if (unlikely(producer->room_poller))
        room_update(producer, draft->tail->number % LANES, size + extra);
    return begun->waits_for_disk ? durable_wait(producer, draft->tail->lane_bit) : 0;
}

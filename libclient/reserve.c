/* Writing a message in place. */
#include "libclient/sending.h"

ALWAYS_INLINE int open_reservation(struct lanebus_producer *producer, struct reservation begun,
                                   void **data)
{
    begun.gate_value = producer->writer.tickets.gate_value;
    tickets_close_gate(&producer->writer.tickets);
    producer->reservation = begun;
    *data = begun.draft.payload;
    return 0;
}

static NOINLINE int reserve_any(struct lanebus_producer *producer, size_t size,
                                const struct lanebus_qos *qos, void **data)
{
    struct reservation begun;
    int r = sending_begin(producer, size, qos, true, &begun);
    if (producer->attachment)
        tickets_close_gate(&producer->writer.tickets); /* its commit decides afresh */
    return r < 0 ? r : open_reservation(producer, begun, data);
}

int lanebus_reserve(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                    void **data)
{
    struct tail *tail = plain_tail(producer, qos);
    if (unlikely(!tail) ||
        unlikely(!writer_is_plain(&producer->writer.tickets, tail, size, tail->sent)))
        return reserve_any(producer, size, qos, data);
    return open_reservation(
        producer, (struct reservation){ .draft = writer_draft_at(tail, size), .size = size }, data);
}

/* Decides again, since the channel may have changed. A send in progress keeps its room. */
static NOINLINE int commit_any(struct lanebus_producer *producer, size_t size, int64_t now)
{
    struct writer *writer = &producer->writer;
    const struct live_settings *settings = &writer->admission.settings;
    const struct reservation *reservation = &producer->reservation;
    if (!reservation->draft.tail)
        return producer->attachment ? error_set(-EINVAL, "no reservation is open")
                                    : producer_check_bound(producer);
    if (size > reservation->size)
        return error_set(-EINVAL, "cannot commit %zu bytes of a reservation of %zu", size,
                         reservation->size);

    producer_refresh(producer, false);
    if (!producer->in_transaction &&
        (settings->deleted || !settings->heard || reservation->verdict == LANEBUS_DISCARDED)) {
        lanebus_abort(producer);
        if (settings->deleted)
            return channel_gone(writer->channel);
        return writer_count_unsent(writer, settings->heard ? LANEBUS_DISCARDED : LANEBUS_UNHEARD);
    }
    int r = sending_finish(producer, reservation, size, now);
    producer->reservation.draft.tail = NULL;
    return r;
}

int lanebus_commit(struct lanebus_producer *producer, size_t size)
{
    struct writer *writer = &producer->writer;
    struct reservation *reservation = &producer->reservation;
    int64_t now = writer_clock(writer);
    struct tail *tail = reservation->draft.tail;
    if (unlikely(!tail) || unlikely(size > reservation->size) || unlikely(now != tail->sent) ||
        unlikely(!tickets_gate_is(&writer->tickets, reservation->gate_value)))
        return commit_any(producer, size, now);
    writer_finish_plain(writer, &writer->tickets, tail, tail->at, size);
    writer->tickets.gate_value = reservation->gate_value;
    reservation->draft.tail = NULL;
    return writer_notify(writer, tail);
}

void lanebus_abort(struct lanebus_producer *producer)
{
    if (producer->reservation.draft.tail)
        writer_abandon(&producer->writer, &producer->reservation.draft);
    producer->reservation.draft.tail = NULL;
}

/* Every way to send. Each follows the steps of writer.h. */
#include <string.h>

#include "libclient/producer.h"
#include "shm/settings.h"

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

/* Settles the message's QoS and gets it room, waiting if that is the policy. */
static int admit(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *given,
                 struct lanebus_qos *qos)
{
    struct writer *writer = &producer->writer;
    if (!producer->attachment)
        return error_forked();
    if (producer->reservation.draft.tail)
        return error_set(-EBUSY, "a reservation is open; commit or abort it first");
    writer_refresh(writer, false);
    producer_update_qos(producer);
    *qos = given ? *given : producer->qos;
    int r = settings_check_priority(qos->priority);
    if (r < 0 || (r = settings_check_ttl(qos->ttl_ms)) < 0)
        return r;

    r = writer_admit(writer, qos->priority, size);
    if (r == -EAGAIN && producer->timeout_ns > 0) {
        writer_notify(writer); /* the earlier messages of a batch are what must be taken */
        r = waiter_wait(&producer->waiter, deadline_after(producer->timeout_ns), try_for_room,
                        &(struct request_for_room){ writer, qos->priority, size });
    }
    producer_update_qos(producer);
    return r == -EAGAIN || r == -ENOBUFS ? admission_refuse(&writer->admission, r) : r;
}

static size_t total_size(const struct iovec *parts, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(total, parts[i].iov_len, &total))
            return SIZE_MAX;
    return total;
}

ALWAYS_INLINE bool is_small(size_t size)
{
    return size >= 8 && size <= 128;
}

ALWAYS_INLINE void copy_both_ends(char *to, const char *from, size_t size, size_t each)
{
    memcpy(to + size - each, from + size - each, each);
    memcpy(to, from, each);
}

/* A call to memcpy() costs more than a small copy, mostly in the registers that it spoils. */
ALWAYS_INLINE void copy(char *to, const char *from, size_t size)
{
    if (!is_small(size))
        memcpy(to, size ? from : "", size); /* an empty part may have no address */
    else if (size > 64)
        copy_both_ends(to, from, size, 64);
    else if (size > 32)
        copy_both_ends(to, from, size, 32);
    else if (size > 16)
        copy_both_ends(to, from, size, 16);
    else
        copy_both_ends(to, from, size, 8);
}

/* The ring for a QoS that is in range and has no TTL, else NULL. */
ALWAYS_INLINE struct tail *plain_tail(struct lanebus_producer *producer,
                                      const struct lanebus_qos *given)
{
    const struct lanebus_qos *qos = given ? given : &producer->qos;
    return likely((unsigned)qos->priority < LANES) && likely(!qos->ttl_ms)
               ? &producer->writer.tails[qos->priority]
               : NULL;
}

/* Returns whether it could. It calls nothing but memcpy(), so its state stays in registers. */
ALWAYS_INLINE bool store_plain(struct writer *writer, struct tail *tail, const void *data,
                               size_t size, int64_t now)
{
    if (unlikely(!writer_is_plain(writer, tail, size, now)))
        return false;
    char *at = tail->at;
    copy(at + sizeof(struct record), data, size);
    writer_finish_plain(writer, tail, at, size);
    return true;
}

/* Finds room and space. With a positive result it finds space only if asked to. */
static int begin_any(struct lanebus_producer *producer, size_t size,
                     const struct lanebus_qos *given, bool always, struct reservation *begun)
{
    struct writer *writer = &producer->writer;
    const struct lanebus_qos *asked = given ? given : &producer->qos;
    struct tail *tail = &writer->tails[(unsigned)asked->priority % LANES];
    begun->ttl_ms = asked->ttl_ms;
    begun->verdict = 0;
    if ((unsigned)asked->priority < LANES && (uint64_t)asked->ttl_ms <= LANEBUS_TTL_MAX_MS &&
        writer_stretch_covers(tail, size) && !producer->reservation.draft.tail &&
        load_relaxed(&writer->signals->epoch) == writer->admission.epoch) {
        begun->draft = writer_draft_at(tail, size);
        return 0;
    }

    struct lanebus_qos qos = { 0 };
    begun->verdict = admit(producer, size, given, &qos);
    begun->ttl_ms = qos.ttl_ms;
    if (begun->verdict < 0 || (begun->verdict > 0 && !always))
        return begun->verdict;
    return writer_begin(writer, qos.priority, size, &begun->draft);
}

NOINLINE int lanebus_send_gather(struct lanebus_producer *producer, const struct iovec *parts,
                                 size_t count, const struct lanebus_qos *qos)
{
    struct writer *writer = &producer->writer;
    struct reservation begun;
    size_t size = total_size(parts, count);
    int r = begin_any(producer, size, qos, false, &begun);
    if (r != 0)
        return r < 0 ? r : writer_count_unsent(writer, r);
    char *payload = begun.draft.payload;
    for (size_t i = 0; i < count; payload += parts[i++].iov_len)
        copy(payload, parts[i].iov_base, parts[i].iov_len);
    writer_finish(writer, &begun.draft, size, writer_clock(writer), begun.ttl_ms);
    writer_notify(writer);
    return 0;
}

static NOINLINE __attribute__((cold)) int send_any(struct lanebus_producer *producer,
                                                   const void *data, size_t size,
                                                   const struct lanebus_qos *qos)
{
    return lanebus_send_gather(producer, &(struct iovec){ (void *)data, size }, 1, qos);
}

NOINLINE int lanebus_send_with(struct lanebus_producer *producer, const void *data, size_t size,
                               const struct lanebus_qos *qos)
{
    struct writer *writer = &producer->writer;
    struct tail *tail = plain_tail(producer, qos);
    if (unlikely(!tail) || unlikely(!store_plain(writer, tail, data, size, writer_clock(writer))))
        return send_any(producer, data, size, qos);
    return writer_notify(writer);
}

/* The same once more, for the case that needs the fewest checks and registers. */
int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size)
{
    if (unlikely(!producer->usual_tail) || unlikely(!is_small(size)))
        return lanebus_send_with(producer, data, size, NULL);
    int64_t now = clock_ns(CLOCK_REALTIME_COARSE);
    if (unlikely(!store_plain(&producer->writer, producer->usual_tail, data, size, now)))
        return send_any(producer, data, size, NULL);
    return writer_notify(&producer->writer);
}

int lanebus_send_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored)
{
    struct writer *writer = &producer->writer;
    int64_t now = writer_clock(writer);
    struct tail *tail = plain_tail(producer, qos);
    size_t done = 0;
    int r = 0;
    for (; done < count; done++) {
        if (likely(tail) &&
            likely(store_plain(writer, tail, messages[done].iov_base, messages[done].iov_len, now)))
            continue;
        /* This notifies, so a long batch is read as it goes. */
        r = lanebus_send_gather(producer, &messages[done], 1, qos);
        if (r != 0)
            break;
        now = writer_clock(writer);
        tail = plain_tail(producer, qos);
    }
    if (done > 0)
        writer_notify(writer);
    if (stored)
        *stored = done;
    return r;
}

ALWAYS_INLINE int open_reservation(struct lanebus_producer *producer, struct reservation begun,
                                   void **data)
{
    begun.gate_value = producer->writer.gate_value;
    writer_close_gate(&producer->writer);
    producer->reservation = begun;
    *data = begun.draft.payload;
    return 0;
}

static NOINLINE int reserve_any(struct lanebus_producer *producer, size_t size,
                                const struct lanebus_qos *qos, void **data)
{
    struct reservation begun;
    int r = begin_any(producer, size, qos, true, &begun);
    writer_close_gate(&producer->writer); /* its commit decides afresh */
    return r < 0 ? r : open_reservation(producer, begun, data);
}

int lanebus_reserve(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                    void **data)
{
    struct tail *tail = plain_tail(producer, qos);
    if (unlikely(!tail) || unlikely(!writer_is_plain(&producer->writer, tail, size, tail->sent)))
        return reserve_any(producer, size, qos, data);
    return open_reservation(producer, (struct reservation){ .draft = writer_draft_at(tail, size) },
                            data);
}

/* Decides again, since the channel may have changed. A send in progress keeps its room. */
static NOINLINE int commit_any(struct lanebus_producer *producer, size_t size, int64_t now)
{
    struct writer *writer = &producer->writer;
    const struct live_settings *settings = &writer->admission.settings;
    const struct reservation *reservation = &producer->reservation;
    if (!reservation->draft.tail)
        return producer->attachment ? error_set(-EINVAL, "no reservation is open") : error_forked();
    if (size > reservation->draft.size)
        return error_set(-EINVAL, "cannot commit %zu bytes of a reservation of %zu", size,
                         reservation->draft.size);

    writer_refresh(writer, false);
    producer_update_qos(producer);
    if (settings->deleted || !settings->heard || reservation->verdict == LANEBUS_DISCARDED) {
        lanebus_abort(producer);
        return settings->deleted ? channel_gone(writer->channel)
                                 : writer_count_unsent(writer, settings->heard ? LANEBUS_DISCARDED
                                                                               : LANEBUS_UNHEARD);
    }
    writer_finish(writer, &reservation->draft, size, now, reservation->ttl_ms);
    producer->reservation.draft.tail = NULL;
    return writer_notify(writer);
}

int lanebus_commit(struct lanebus_producer *producer, size_t size)
{
    struct writer *writer = &producer->writer;
    struct reservation *reservation = &producer->reservation;
    int64_t now = writer_clock(writer);
    struct tail *tail = reservation->draft.tail;
    if (unlikely(!tail) || unlikely(size > reservation->draft.size) ||
        unlikely(now != tail->sent) || unlikely(!writer_gate_is(writer, reservation->gate_value)))
        return commit_any(producer, size, now);
    writer_finish_plain(writer, tail, tail->at, size);
    writer->gate_value = reservation->gate_value;
    reservation->draft.tail = NULL;
    return writer_notify(writer);
}

void lanebus_abort(struct lanebus_producer *producer)
{
    if (producer->reservation.draft.tail)
        writer_abandon(&producer->writer, &producer->reservation.draft);
    producer->reservation.draft.tail = NULL;
}

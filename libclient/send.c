/* Every way to send. Each is the plain path of writer.h, or else: admit, begin, fill, finish. */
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
    int r = producer_check_ready(producer);
    if (r < 0)
        return r;
    admission_refresh(&writer->admission);
    producer_update_qos(producer);
    *qos = given ? *given : producer->qos;
    if ((r = settings_check_priority(qos->priority)) < 0 ||
        (r = settings_check_ttl(qos->ttl_ms)) < 0)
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

ALWAYS_INLINE void gather(char *payload, const struct iovec *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (parts[i].iov_len) /* an empty part may have no address */
            payload = mempcpy(payload, parts[i].iov_base, parts[i].iov_len);
}

static NOINLINE int store_any(struct lanebus_producer *producer, const struct iovec *parts,
                              size_t count, const struct lanebus_qos *given)
{
    struct writer *writer = &producer->writer;
    struct lanebus_qos qos;
    struct draft draft;
    size_t size = total_size(parts, count);
    int r = admit(producer, size, given, &qos);
    if (r > 0)
        return writer_count_unsent(writer, r);
    if (r == 0)
        r = writer_begin(writer, size, qos, false, &draft);
    if (r == 0) {
        gather(draft.payload, parts, count);
        writer_finish(writer, &draft, size);
    }
    return r;
}

/* Returns whether it could. */
ALWAYS_INLINE bool store_plain(struct lanebus_producer *producer, const struct iovec *parts,
                               size_t count, size_t size, const struct lanebus_qos *qos,
                               int64_t now)
{
    struct writer *writer = &producer->writer;
    qos = qos ? qos : &producer->qos;
    if (unlikely((unsigned)qos->priority >= LANES || qos->ttl_ms != 0))
        return false;
    struct tail *tail = &writer->tails[qos->priority];
    void *payload = writer_plain_space(writer, tail, size, now);
    if (unlikely(!payload))
        return false;
    gather(payload, parts, count);
    writer_commit_plain(writer, tail, size);
    return true;
}

ALWAYS_INLINE int send_one(struct lanebus_producer *producer, const struct iovec *parts,
                           size_t count, size_t size, const struct lanebus_qos *qos)
{
    int64_t now = writer_clock(&producer->writer);
    int r = store_plain(producer, parts, count, size, qos, now)
                ? 0
                : store_any(producer, parts, count, qos);
    if (likely(r == 0))
        writer_notify(&producer->writer);
    return r;
}

int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size)
{
    return send_one(producer, &(struct iovec){ (void *)data, size }, 1, size, NULL);
}

int lanebus_send_with(struct lanebus_producer *producer, const void *data, size_t size,
                      const struct lanebus_qos *qos)
{
    return send_one(producer, &(struct iovec){ (void *)data, size }, 1, size, qos);
}

int lanebus_send_gather(struct lanebus_producer *producer, const struct iovec *parts, size_t count,
                        const struct lanebus_qos *qos)
{
    return send_one(producer, parts, count, total_size(parts, count), qos);
}

int lanebus_send_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored)
{
    struct writer *writer = &producer->writer;
    int64_t now = writer_clock(writer);
    size_t done = 0;
    int r = 0;
    for (; done < count; done++) {
        if (likely(store_plain(producer, &messages[done], 1, messages[done].iov_len, qos, now)))
            continue;
        r = store_any(producer, &messages[done], 1, qos);
        if (r != 0)
            break;
        writer_notify(writer); /* at least once a block, so that a long batch is read as it goes */
        now = writer_clock(writer);
    }
    if (done > 0)
        writer_notify(writer);
    if (stored)
        *stored = done;
    return r;
}

int lanebus_reserve(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *given,
                    void **data)
{
    struct writer *writer = &producer->writer;
    struct lanebus_qos qos;
    struct draft draft;
    int verdict = admit(producer, size, given, &qos);
    int r = verdict < 0 ? verdict : writer_begin(writer, size, qos, true, &draft);
    if (r < 0)
        return r;
    producer->reservation =
        (struct reservation){ draft, writer->admission.budget, verdict == LANEBUS_DISCARDED };
    writer->admission.budget = (struct position){ 0 };
    *data = draft.payload;
    return 0;
}

int lanebus_commit(struct lanebus_producer *producer, size_t size)
{
    struct writer *writer = &producer->writer;
    struct admission *admission = &writer->admission;
    struct reservation *reservation = &producer->reservation;
    if (unlikely(!reservation->draft.tail))
        return producer->attachment ? error_set(-EINVAL, "no reservation is open") : error_forked();
    if (unlikely(size > record_size(reservation->draft.word)))
        return error_set(-EINVAL, "cannot commit %zu bytes of a reservation of %zu", size,
                         record_size(reservation->draft.word));

    admission->budget = reservation->budget;
    admission_refresh(admission);
    producer_update_qos(producer);
    if (unlikely(admission->settings.deleted || !admission->settings.heard ||
                 reservation->is_discarded)) {
        int verdict = admission->settings.heard ? LANEBUS_DISCARDED : LANEBUS_UNHEARD;
        lanebus_abort(producer);
        return admission->settings.deleted ? channel_gone(writer->channel)
                                           : writer_count_unsent(writer, verdict);
    }

    if (admission->budget.seq == 0) /* voided meanwhile, but a send in progress keeps its room */
        admission->budget = (struct position){ 1, size };
    writer_finish(writer, &reservation->draft, size);
    reservation->draft.tail = NULL;
    writer_notify(writer);
    return 0;
}

void lanebus_abort(struct lanebus_producer *producer)
{
    if (producer->reservation.draft.tail)
        writer_abandon(&producer->writer, &producer->reservation.draft);
    producer->reservation.draft.tail = NULL;
}

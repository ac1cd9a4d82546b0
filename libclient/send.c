/* Sends that copy their payload. */
#include <string.h>

#include "libclient/sending.h"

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

NOINLINE int lanebus_send_gather(struct lanebus_producer *producer, const struct iovec *parts,
                                 size_t count, const struct lanebus_qos *qos)
{
    struct writer *writer = &producer->writer;
    struct reservation begun;
    size_t size = total_size(parts, count);
    int r = sending_begin(producer, size, qos, false, &begun);
    if (r != 0)
        return r < 0 ? r : writer_count_unsent(writer, r);
    char *payload = begun.draft.payload;
    for (size_t i = 0; i < count; payload += parts[i++].iov_len)
        copy(payload, parts[i].iov_base, parts[i].iov_len);
    return sending_finish(producer, &begun, size, writer_clock(writer));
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
    return writer_notify(writer, tail);
}

/* The same once more, for the case that needs the fewest checks and registers. */
int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size)
{
    if (unlikely(!producer->usual_tail) || unlikely(!is_small(size)))
        return lanebus_send_with(producer, data, size, NULL);
    int64_t now = clock_ns(CLOCK_REALTIME_COARSE);
    struct tail *tail = producer->usual_tail;
    if (unlikely(!store_plain(&producer->writer, tail, data, size, now)))
        return send_any(producer, data, size, NULL);
    return writer_notify(&producer->writer, tail);
}

static int store_batch(struct lanebus_producer *producer, const struct iovec *messages,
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
    if (done > 0) /* in any lane, since the channel's priority may have changed on the way */
        bell_notify(&writer->ringer, ALL_LANES);
    *stored = done;
    return r;
}

int lanebus_send_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored)
{
    size_t unwanted;
    stored = stored ? stored : &unwanted;
    bool waits_for_disk = producer->attachment && producer->writer.channel->geometry.journals &&
                          !producer->is_pipelined && !producer->in_transaction &&
                          (qos ? qos : &producer->qos)->delivery_mode != LANEBUS_TRANSIENT;
    if (likely(!waits_for_disk))
        return store_batch(producer, messages, count, qos, stored);

    lanebus_producer_set_pipelined(producer, true); /* one wait serves them all */
    int r = store_batch(producer, messages, count, qos, stored);
    lanebus_producer_set_pipelined(producer, false);
    int written = *stored ? durable_wait(producer, ALL_LANES) : 0;
    if (written < 0)
        *stored = 0; /* none is known to be on disk */
    return written < 0 ? written : r;
}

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

ALWAYS_INLINE void copy_any(char *to, const char *from, size_t size)
{
    memcpy(to, size ? from : "", size); /* an empty part may have no address */
}

/* A call to memcpy() costs more than a small copy, mostly in the registers that it spoils. */
ALWAYS_INLINE void copy(char *to, const char *from, size_t size)
{
    if (!is_small(size))
        copy_any(to, from, size);
    else if (size > 64)
        copy_both_ends(to, from, size, 64);
    else if (size > 32)
        copy_both_ends(to, from, size, 32);
    else if (size > 16)
        copy_both_ends(to, from, size, 16);
    else
        copy_both_ends(to, from, size, 8);
}

ALWAYS_INLINE void store_plain(struct writer *writer, struct tickets *tickets, struct tail *tail,
                               const void *data, size_t size)
{
    char *at = tail->at;
    copy(at + sizeof(struct record), data, size);
    writer_finish_plain(writer, tickets, tail, at, size);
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
        copy_any(payload, parts[i].iov_base, parts[i].iov_len);
    return sending_finish(producer, &begun, size, writer_clock(writer));
}

static NOINLINE COLD int send_any(struct lanebus_producer *producer, const void *data, size_t size,
                                  const struct lanebus_qos *qos)
{
    return lanebus_send_gather(producer, &(struct iovec){ (void *)data, size }, 1, qos);
}

/* For a message that is plain, but has no stretch. */
static NOINLINE int send_unpaid(struct lanebus_producer *producer, const void *data, size_t size,
                                const struct lanebus_qos *qos, struct tail *tail, int64_t now)
{
    struct writer *writer = &producer->writer;
    if (!writer_rotates(writer, tail, size, now))
        return send_any(producer, data, size, qos);
    store_plain(writer, &writer->tickets, tail, data, size);
    return writer_notify(writer, tail);
}

ALWAYS_INLINE int send_plain(struct lanebus_producer *producer, const void *data, size_t size,
                             const struct lanebus_qos *qos, struct tail *tail, int64_t now)
{
    struct writer *writer = &producer->writer;
    if (unlikely(!writer_is_plain(&writer->tickets, tail, size, now)))
        return send_unpaid(producer, data, size, qos, tail, now);
    store_plain(writer, &writer->tickets, tail, data, size);
    return writer_notify(writer, tail);
}

/* The compiler makes the most of each of these three cases. A precise time has no plain ring. */
static NOINLINE LINE_ALIGNED int send_small(struct lanebus_producer *producer, const void *data,
                                            size_t size, const struct lanebus_qos *qos,
                                            struct tail *tail)
{
    ASSUME(is_small(size));
    return send_plain(producer, data, size, qos, tail, clock_ns(CLOCK_REALTIME_COARSE));
}

static NOINLINE int send_small_untimed(struct lanebus_producer *producer, const void *data,
                                       size_t size, const struct lanebus_qos *qos,
                                       struct tail *tail)
{
    ASSUME(is_small(size));
    return send_plain(producer, data, size, qos, tail, 0);
}

static NOINLINE int send_other(struct lanebus_producer *producer, const void *data, size_t size,
                               const struct lanebus_qos *qos, struct tail *tail)
{
    ASSUME(!is_small(size));
    return send_plain(producer, data, size, qos, tail, writer_clock(&producer->writer));
}

ALWAYS_INLINE int send_on(struct lanebus_producer *producer, const void *data, size_t size,
                          const struct lanebus_qos *qos, struct tail *tail)
{
    if (unlikely(!tail))
        return send_any(producer, data, size, qos);
    if (unlikely(!is_small(size)))
        return send_other(producer, data, size, qos, tail);
    if (unlikely(producer->writer.hints & LANEBUS_HINT_NO_TIME))
        return send_small_untimed(producer, data, size, qos, tail);
    return send_small(producer, data, size, qos, tail);
}

int lanebus_send_with(struct lanebus_producer *producer, const void *data, size_t size,
                      const struct lanebus_qos *qos)
{
    return send_on(producer, data, size, qos, plain_tail(producer, qos));
}

int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size)
{
    return send_on(producer, data, size, NULL, producer->usual_tail);
}

/* Stores messages for as long as they are plain. Returns how many. */
ALWAYS_INLINE size_t store_run(struct writer *writer, struct tail *tail,
                               const struct iovec *messages, size_t count, bool only_small)
{
    struct tickets tickets = writer->tickets; /* copies, which stay in registers */
    struct tail end = *tail;
    const struct iovec *message = messages;
    for (; message < messages + count && (!only_small || is_small(message->iov_len)) &&
           writer_is_plain(&tickets, &end, message->iov_len, end.sent);
         message++)
        store_plain(writer, &tickets, &end, message->iov_base, message->iov_len);
    writer->tickets.next = tickets.next;
    tail->at = end.at;
    return message - messages;
}

/* With no call in its loop, it has registers enough. */
static NOINLINE LINE_ALIGNED size_t store_small_run(struct writer *writer, struct tail *tail,
                                                    const struct iovec *messages, size_t count)
{
    return store_run(writer, tail, messages, count, true);
}

/* Returns how many of the messages it could store. */
static size_t store_all_plain(struct writer *writer, struct tail *tail,
                              const struct iovec *messages, size_t count)
{
    if (writer_clock(writer) != tail->sent)
        return 0;
    size_t done = store_small_run(writer, tail, messages, count);
    return done + store_run(writer, tail, messages + done, count - done, false);
}

static int store_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored)
{
    struct writer *writer = &producer->writer;
    size_t done = 0;
    int r = 0;
    while (done < count && r == 0) {
        struct tail *tail = plain_tail(producer, qos);
        done += tail ? store_all_plain(writer, tail, messages + done, count - done) : 0;
        /* This notifies, so a long batch is read as it goes. */
        if (done < count && (r = lanebus_send_with(producer, messages[done].iov_base,
                                                   messages[done].iov_len, qos)) == 0)
            done++;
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

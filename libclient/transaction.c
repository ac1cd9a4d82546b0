/* Collects a transaction's messages in private memory, and stores them at its commit. So one that
 * is open for long takes no room and holds no place in the order. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "libclient/producer.h"
#include "shm/settings.h"
#include "shm/transaction.h"

/* Its payload follows, padded. */
struct staged {
    _Alignas(RECORD_ALIGN) uint32_t size;
    uint16_t flags, lane;
    int64_t ttl_ms;
};

/* Address space for the largest transaction that could ever fit; only what is used gets pages. */
struct staging {
    size_t size, used;
    struct position total, lanes[LANES];
    bool is_persistent;
    _Alignas(RECORD_ALIGN) char messages[];
};

/* Pages past this go back after each transaction. */
#define STAGING_KEPT (1 << 20)

static struct position largest_transaction(const struct lanebus_producer *producer,
                                           uint64_t reserve)
{
    const struct geometry *g = &producer->writer.channel->geometry;
    return (struct position){ g->max_messages + reserve,
                              g->max_bytes + (reserve ? g->max_message_size : 0) };
}

static COLD int map_staging(struct lanebus_producer *producer)
{
    struct position most = largest_transaction(producer, SETTING_COUNT_MAX);
    size_t size =
        sizeof(struct staging) + most.bytes + most.seq * (sizeof(struct staged) + RECORD_ALIGN);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return error_from_errno("cannot map %zu bytes for transactions: %m", size);
    madvise(memory, size, MADV_DONTFORK);
    producer->staging = memory;
    producer->staging->size = size;
    return 0;
}

void staging_free(struct lanebus_producer *producer)
{
    if (producer->staging)
        munmap(producer->staging, producer->staging->size);
}

int staging_begin(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                  struct draft *draft)
{
    struct writer *writer = &producer->writer;
    struct staging *staging = producer->staging;
    struct position most =
        largest_transaction(producer, MIN(writer->admission.settings.reserve, SETTING_COUNT_MAX));
    int r = writer_check_size(writer, size);
    if (r < 0)
        return r;
    if (staging->total.seq >= most.seq || staging->total.bytes + size > most.bytes)
        return error_set(-ENOBUFS,
                         "a transaction of %" PRIu64 " messages and %" PRIu64
                         " bytes could never fit in channel \"%s\", which takes %" PRIu64
                         " and %" PRIu64,
                         staging->total.seq + 1, staging->total.bytes + size, writer->channel->name,
                         most.seq, most.bytes);
    *draft = (struct draft){ .tail = &writer->tails[qos->priority],
                             .payload = staging->messages + staging->used + sizeof(struct staged),
                             .size = size };
    return 0;
}

static size_t footprint(const struct staged *message)
{
    return sizeof *message + align_up(message->size, RECORD_ALIGN);
}

void staging_finish(struct lanebus_producer *producer, const struct draft *draft, size_t size,
                    int64_t ttl_ms)
{
    struct staging *staging = producer->staging;
    struct staged *message = (struct staged *)(staging->messages + staging->used);
    *message = (struct staged){ size, draft->flags, draft->tail->number % LANES, ttl_ms };
    staging->used += footprint(message);
    position_add(&staging->total, (struct position){ 1, size });
    position_add(&staging->lanes[message->lane], (struct position){ 1, size });
    staging->is_persistent |=
        producer->writer.channel->geometry.journals && !(draft->flags & RECORD_TRANSIENT);
}

static int check_state(const struct lanebus_producer *producer, bool in_transaction)
{
    int r = producer_check_bound(producer);
    if (r < 0)
        return r;
    if (producer->in_transaction != in_transaction)
        return in_transaction ? error_set(-EINVAL, "no transaction is open")
                              : error_set(-EALREADY, "a transaction is open already");
    return producer->reservation.draft.tail ? error_reserving() : 0;
}

int lanebus_transaction_begin(struct lanebus_producer *producer)
{
    int r = check_state(producer, false);
    if (r < 0 || (!producer->staging && (r = map_staging(producer)) < 0))
        return r;
    producer->in_transaction = true;
    producer_update_qos(producer);
    return 0;
}

static void end_transaction(struct lanebus_producer *producer)
{
    struct staging *staging = producer->staging;
    if (staging->used > STAGING_KEPT)
        madvise((char *)staging + STAGING_KEPT, staging->size - STAGING_KEPT, MADV_DONTNEED);
    *staging = (struct staging){ .size = staging->size };
    producer->in_transaction = false;
    producer_update_qos(producer);
}

int lanebus_transaction_rollback(struct lanebus_producer *producer)
{
    int r = check_state(producer, true);
    if (r == 0)
        end_transaction(producer);
    return r;
}

static int write_all(struct transaction *transaction, const struct staging *staging)
{
    int64_t now = writer_clock(transaction->writer);
    for (size_t at = 0; at < staging->used;) {
        const struct staged *message = (const struct staged *)(staging->messages + at);
        struct draft draft;
        int r = writer_begin(transaction->writer, message->lane, message->size, &draft);
        if (r < 0)
            return r;
        memcpy(draft.payload, message + 1, message->size);
        /* If one message is to survive a power cut, all must. */
        draft.flags = message->flags & ~(staging->is_persistent ? RECORD_TRANSIENT : 0);
        transaction_add(transaction, &draft, now, message->ttl_ms);
        at += footprint(message);
    }
    return 0;
}

static int store_all(struct lanebus_producer *producer)
{
    struct writer *writer = &producer->writer;
    struct transaction transaction;
    int r = transaction_start(&transaction, writer) ? write_all(&transaction, producer->staging)
                                                    : -ERESTART;
    if (r < 0) {
        transaction_undo(&transaction);
        return r;
    }
    transaction_prepare(&transaction);
    if (producer->staging->is_persistent) {
        bell_notify(&writer->ringer, 0); /* for the journal: no poller has anything to read yet */
        r = durable_wait(producer, ALL_LANES);
    }
    transaction_commit(&transaction); /* whatever the result, since it may reach the disk yet */
    bell_notify(&writer->ringer, ALL_LANES);
    return r;
}

int lanebus_transaction_commit(struct lanebus_producer *producer)
{
    struct writer *writer = &producer->writer;
    const struct staging *staging = producer->staging;
    int r = check_state(producer, true);
    if (r < 0)
        return r;
    do {
        if (staging->total.seq > 0 && (r = writer_admit_all(writer, staging->lanes)) == 0 &&
            (!staging->is_persistent || (r = durable_check(producer)) == 0))
            r = store_all(producer);
    } while (r == -ERESTART);

    if (r == -ENOBUFS) {
        producer_update_qos(producer);
        return admission_refuse(&writer->admission, r);
    }
    for (uint64_t i = 0; r == LANEBUS_UNHEARD && i < staging->total.seq; i++)
        writer_count_unsent(writer, r);
    end_transaction(producer);
    if (producer->room_poller)
        room_update(producer, producer->qos.priority, 0);
    return r;
}

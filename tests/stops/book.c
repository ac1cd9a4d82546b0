#include "tests/stops/book.h"

#include "tests/support/child.h"
#include "tests/support/random.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

static struct {
    _Atomic uint32_t end;
    struct entry entries[MESSAGES_MAX];
} * book;

void book_open(void)
{
    book = shared_memory(sizeof(*book));
}

uint32_t book_end(void)
{
    return book->end;
}

const struct entry *book_entry(uint32_t number)
{
    return &book->entries[number];
}

static uint32_t take_numbers(size_t count)
{
    uint32_t first = atomic_fetch_add(&book->end, count);
    check(first + count <= MESSAGES_MAX, "the book is full");
    return first;
}

static void write_message(char *data, uint32_t number, uint32_t group, struct parcel parcel)
{
    struct entry *entry = &book->entries[number];
    entry->lane = parcel.lane;
    entry->group = group;
    entry->returned_before = UINT32_MAX;
    entry->size = parcel.size;
    memcpy(data, &number, sizeof(number));
    payload_fill(data + sizeof(number), parcel.size - sizeof(number), number);
}

static int enter_result(uint32_t first, size_t count, int result)
{
    check(result == 0 || result == LANEBUS_DISCARDED || result == -EAGAIN || result == -ENOBUFS,
          "a send returned %d: %s", result, lanebus_last_error());
    for (struct entry *entry = &book->entries[first]; count > 0; count--, entry++) {
        entry->returned_before = book->end;
        entry->fate = result == 0 ? FATE_STORED : result > 0 ? FATE_DISCARDED : FATE_REFUSED;
    }
    return result;
}

static int send_numbered(struct lanebus_producer *producer, uint32_t number, uint32_t group,
                         struct parcel parcel)
{
    char data[LARGE];
    write_message(data, number, group, parcel);
    return lanebus_send_with(producer, data, parcel.size,
                             QOS(.priority = parcel.lane, .ttl_ms = parcel.ttl_ms));
}

int book_send(struct lanebus_producer *producer, struct parcel parcel)
{
    uint32_t number = take_numbers(1);
    return enter_result(number, 1, send_numbered(producer, number, number, parcel));
}

int book_send_reserved(struct lanebus_producer *producer, size_t reserved, struct parcel parcel)
{
    void *data;
    assert_ok(lanebus_reserve(producer, reserved, QOS(.priority = parcel.lane), &data));
    memset(data, 0xff, reserved);
    uint32_t number = take_numbers(1);
    write_message(data, number, number, parcel);
    return enter_result(number, 1, lanebus_commit(producer, parcel.size));
}

int book_send_transaction(struct lanebus_producer *producer, const struct parcel *parcels,
                          size_t count)
{
    uint32_t first = take_numbers(count);
    assert_ok(lanebus_transaction_begin(producer));
    for (uint32_t i = 0; i < count; i++)
        assert_ok(send_numbered(producer, first + i, first, parcels[i]));
    return enter_result(first, count, lanebus_transaction_commit(producer));
}

void book_expect_unreturned(void)
{
    for (uint32_t number = 0; number < book->end; number++)
        atomic_compare_exchange_strong(&book->entries[number].fate, &(enum fate){ FATE_UNKNOWN },
                                       FATE_STORED);
}

uint32_t book_identify(const struct lanebus_message *message)
{
    uint32_t number;
    check(message->size >= sizeof(number), "a message has %zu bytes", message->size);
    memcpy(&number, message->data, sizeof(number));
    check(number < book->end, "message %u was never sent", number);
    const struct entry *entry = &book->entries[number];
    check(message->size == entry->size && message->priority == (int)entry->lane &&
              payload_matches((const char *)message->data + sizeof(number),
                              message->size - sizeof(number), number),
          "message %u is torn", number);
    check(entry->fate <= FATE_STORED, "message %u arrived, though its send failed", number);
    return number;
}

void book_check_stat(const struct lanebus_channel_stat *stat)
{
    uint64_t fates[FATE_REFUSED + 1] = { 0 }, discarded = stat->losses.discarded;
    for (uint32_t number = 0; number < book->end; number++)
        fates[book->entries[number].fate]++;
    check(stat->sent >= fates[FATE_STORED] && discarded >= fates[FATE_DISCARDED] &&
              stat->losses.rejected >= fates[FATE_REFUSED] &&
              stat->sent + discarded + stat->losses.rejected <= book->end,
          "of %u sends, %" PRIu64 " were stored, %" PRIu64 " discarded and %" PRIu64
          " refused; stat says %" PRIu64 ", %" PRIu64 " and %" PRIu64,
          book->end, fates[FATE_STORED], fates[FATE_DISCARDED], fates[FATE_REFUSED], stat->sent,
          discarded, stat->losses.rejected);
}

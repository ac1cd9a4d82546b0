/* The record of every send to CHANNEL, which all the processes of a run share. Each message
 * carries its number in the book, and bytes that follow from that. */
#ifndef TESTS_STOPS_BOOK_H
#define TESTS_STOPS_BOOK_H

#include "tests/support/client.h"

/* With units of 4 KiB: a record in a short block, one in a long block, and an extent. */
enum { UNIT = 4096, SMALL = 200, MEDIUM = 3000, LARGE = 11000 };

enum { LOW_LANE = 2, MIDDLE_LANE = 4, HIGH_LANE = 6 };

enum { MESSAGES_MAX = 8192 };

struct parcel {
    int lane;
    size_t size;
    int64_t ttl_ms;
};

enum fate { FATE_UNKNOWN, FATE_STORED, FATE_DISCARDED, FATE_REFUSED };

struct entry {
    _Atomic uint32_t size; /* 0 until the rest is written */
    _Atomic uint32_t lane;
    _Atomic uint32_t group; /* the first message of its transaction, or itself */
    _Atomic enum fate fate;
    _Atomic uint32_t returned_before; /* the first send that began after its return, or never */
};

void book_open(void);

/* The number that the next message will have. */
uint32_t book_end(void);
const struct entry *book_entry(uint32_t number);

/* Each returns the send's result. */
int book_send(struct lanebus_producer *producer, struct parcel parcel);
int book_send_reserved(struct lanebus_producer *producer, size_t reserved, struct parcel parcel);
int book_send_transaction(struct lanebus_producer *producer, const struct parcel *parcels,
                          size_t count);

/* The sends that have not returned must arrive all the same. */
void book_expect_unreturned(void);

/* Returns the message's number. Fails if it is torn, or was never sent. */
uint32_t book_identify(const struct lanebus_message *message);

/* The channel's counts agree with what the sends returned. */
void book_check_stat(const struct lanebus_channel_stat *stat);

#endif

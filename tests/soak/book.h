/* The soak's own record of one channel, in memory that outlives the clients who write it.
 *
 * A channel runs in rounds. Producers enter each message before they send it, and its fate after.
 * Consumers check what they get against its entry, and mark it in their subscription's account. So
 * whoever is killed leaves one operation in doubt, and no more. A round ends with the channel
 * empty; the book is then audited and wiped. */
#pragma once

#include "tests/soak/plan.h"

#include <stdatomic.h>

/* A seat is filled by one producer after another. The last sends only a round's closing message. */
enum { CLOSING_SEAT = MAX_PRODUCERS, SEATS };
enum { ROUND_MESSAGES = 1 << 19, MAX_GROUP = 32 };
enum { ACCOUNTS = MAX_SHARED + MAX_LONERS };
enum { MAX_ACTORS = MAX_PRODUCERS + MAX_SHARED * MAX_WORKERS + MAX_LONERS };

enum phase {
    RUNNING,
    DRAINING,  /* producers stop; consumers must empty the channel with no prompting */
    CLOSING,   /* one more message tells each subscription of its last losses */
    REPORTING, /* consumers hand in their counts */
    DISMISSED,
};

enum fate { IN_DOUBT, STORED, DISCARDED, REJECTED, UNHEARD, WITHDRAWN, FATES };

struct entry {
    uint32_t after[MAX_PRODUCERS]; /* so many sends of each seat had returned before it began */
    uint32_t size;
    uint8_t lane : 4;
    bool may_expire : 1;
    bool is_anonymous : 1; /* too short to say which it is, so it is only counted */
    uint8_t part, parts;   /* of a transaction */
    _Atomic uint8_t fate;
};

struct seat {
    _Alignas(64) _Atomic uint32_t begun;
    _Atomic uint32_t returned;
    struct entry entries[ROUND_MESSAGES];
};

/* A message that needs no acknowledgement is FINISHED as soon as it is received. */
enum mark { RECEIVED_FIRST = 1, FINISHING = 2, FINISHED = 4, RECEIVED_AGAIN = 8 };

struct account {
    /* It began after the first of these counts of each seat's sends, and before the second. */
    _Alignas(64) uint32_t not_before[SEATS];
    uint32_t not_after[SEATS];
    uint64_t anonymous;
    _Atomic uint64_t told_missed; /* the sum of `missed` on its messages */
    uint64_t missed_before;       /* in earlier rounds */
    bool lossy;
    unsigned killed_workers;
    _Atomic uint8_t marks[SEATS][ROUND_MESSAGES];
};

/* What one client process and the supervisor tell each other. */
struct desk {
    _Alignas(64) _Atomic int fuse; /* a signal that it is to get in the middle of its work */
    _Atomic bool is_open;
    _Atomic uint32_t finished_round;
    uint64_t missed; /* lanebus_consumer_missed() at the end of that round */
};

struct book {
    _Atomic uint32_t round;
    _Atomic enum phase phase;
    _Atomic bool may_evict; /* at some time in this round */
    _Atomic bool has_failed;
    struct desk desks[MAX_ACTORS];
    struct seat seats[SEATS];
    struct account accounts[ACCOUNTS];
};

/* A payload starts with this. A shorter one has it as a property, or is anonymous. */
union label {
    struct {
        uint64_t number : 24, seat : 8, round : 32;
    };
    int64_t word;
};

#define LABEL_PROPERTY "label"

#define load(object)         atomic_load_explicit(object, memory_order_acquire)
#define store(object, value) atomic_store_explicit(object, value, memory_order_release)

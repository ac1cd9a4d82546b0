/* The shared memory of one channel: two objects, each an array of zeros until first used.
 *
 *   messages: channel_header | producer_slot[] | failure_log[] | block[] | the arena of blocks
 *   cursors:  channel_signals | states, arms and outcomes | subscription[] | consumer_slot[] |
 *             leases | a row of cursors for each subscription
 *
 * Consumers write only to the second. Tables are sparse: a page is backed before any count or flag
 * leads a peer to it, because touching an unbacked page of a full tmpfs raises SIGBUS.
 * Any change here needs a new CONTROL_VERSION. */
#pragma once

#include "lanebus.h"
#include "shm/event.h"
#include "shm/fencing.h"

#define LANES      LANEBUS_LANES
#define ALL_LANES  ((1u << LANES) - 1)
#define ALARM_LANE LANEBUS_PRIORITY_MAX /* the one that may use the reserve */

/* A place in a ring: how many messages, and how many bytes of payload, lie before it. */
struct position {
    uint64_t seq, bytes;
};

static inline void position_add(struct position *sum, struct position more)
{
    sum->seq += more.seq;
    sum->bytes += more.bytes;
}

/* What lies from `start` to `end`: nothing, if they were read at different moments and crossed. */
static inline struct position position_between(struct position start, struct position end)
{
    return (struct position){ excess(end.seq, start.seq), lead(end.bytes, start.bytes) };
}

/* `bytes` is stored first and loaded last, so it is never behind `seq`. */
struct shared_position {
    _Atomic uint64_t seq, bytes;
};

ALWAYS_INLINE void position_publish(struct shared_position *shared, struct position position)
{
    store_relaxed(&shared->bytes, position.bytes);
    STOP_POINT(position_half_published);
    store_release(&shared->seq, position.seq);
}

static inline struct position position_load(const struct shared_position *shared)
{
    uint64_t seq = load_acquire(&shared->seq);
    return (struct position){ seq, load_relaxed(&shared->bytes) };
}

/* ---- The messages object ---- */

struct channel_header {
    _Atomic uint64_t seal; /* both objects start with the channel's id, until they are wiped */

    /* Written by the daemon, which then calls channel_announce(). */
    _Atomic int64_t when_full, priority, ttl_ms, reserve, history, ack_timeout_ms, max_deliveries;
    _Atomic uint64_t purged, dead_lettered;
    _Atomic uint32_t deleted;
    _Atomic int32_t journal_error; /* a negative errno while it cannot be written */
    _Atomic uint32_t producer_slots, consumer_slots, subscription_slots; /* ever used */

    _Alignas(CACHE_LINE) _Atomic uint64_t discarded; /* sends that a policy dropped on arrival */
    _Alignas(CACHE_LINE) _Atomic uint64_t backed_units;

    /* See lap.h. These are hints, which any producer may store. */
    struct lap {
        _Alignas(CACHE_LINE) _Atomic uint32_t next_unit;
        _Atomic uint32_t units;
        _Atomic int64_t start;
    } lap;
};

/* The messages of one producer slot in one lane: a chain of blocks. */
struct ring {
    _Alignas(CACHE_LINE) struct shared_position tail; /* trails the last commit by an instant */
    _Atomic uint32_t tail_unit;
    _Atomic uint32_t has_ttl; /* some message in it could expire */

    /* Messages before it are gone. Any producer may raise it. */
    _Alignas(CACHE_LINE) _Atomic uint64_t floor;

    /* The daemon writes these two. Messages before the first are on disk, or need not be; those
     * before the second may have been delivered before a crash. */
    _Alignas(CACHE_LINE) _Atomic uint64_t durable;
    _Atomic uint64_t doubtful_end;
};

/* A transaction word is a count of transactions, and one of these in its low bits. */
enum transaction_phase {
    TRANSACTION_NONE,
    TRANSACTION_WRITING,
    TRANSACTION_PREPARED,
    TRANSACTION_COMMITTED,
    TRANSACTION_PHASES
};

/* Messages that one producer has dropped. `pending` is set just before a drop, and cleared once
 * that is counted. After a death the daemon counts it, so a count can err only upwards. */
struct drop_count {
    _Atomic uint64_t counted, pending;
};

/* Outlives its producer, with its rings and counts, and passes to the next. */
struct producer_slot {
    _Atomic uint32_t open;
    _Atomic uint32_t lanes; /* a bit for each ring that exists */

    /* Its budget: the sum of its rings' tails stays within `claim` while this is the epoch. */
    _Atomic uint64_t claim_epoch;
    struct shared_position claim;

    _Alignas(CACHE_LINE) _Atomic uint64_t unheard;
    _Atomic uint64_t rejected;
    struct drop_count evicted, expired;

    /* See transaction.h. */
    _Alignas(CACHE_LINE) _Atomic uint64_t transaction;
    struct shared_position transaction_ends[LANES];

    struct ring rings[LANES];
};

#define FAILURES_KEPT 16

/* Under confirm=yes, the consumers that have failed a producer slot. The daemon writes it. */
struct failure_log {
    _Atomic uint64_t count;
    struct lanebus_failure latest[FAILURES_KEPT];
};

/* One for each unit of the arena; it has meaning only in the first unit of a block. */
struct block {
    _Alignas(CACHE_LINE) _Atomic uint64_t owner; /* see pool.h */
    _Atomic uint64_t free_at; /* the floor at which its ring has no more use for it */
    struct shared_position first;
    _Atomic uint32_t last_lease; /* a hint: the one that was last found to hold it */
};

/* ---- The cursors object ---- */

/* See bell.h. */
struct bell {
    _Alignas(CACHE_LINE) struct fencing fencing;
    struct event direct, relayed;
    _Atomic uint32_t polled, crowd;
};

#define SENDERS_MAX 64

/* See relay.h. */
struct relay_block {
    struct event event;
    _Atomic uint32_t served, stuck_at; /* generations of the bell's `relayed` */
    _Atomic uint64_t watchers; /* the word of `event`, and how many watch while it has that value */
};

/* See doorbell.h. */
struct arm {
    _Atomic uint32_t word, cookie;
    _Atomic uint64_t doorbell;
};

struct channel_signals {
    _Atomic uint64_t seal;

    /* A change voids all budgets and cached settings. */
    _Alignas(CACHE_LINE) _Atomic uint64_t epoch;

    /* The end of the latest run handed out. It moves with the epoch, so a send checks only one. */
    _Alignas(CACHE_LINE) _Atomic uint64_t tickets;

    /* Every receive checks these. A change means that rings came or went, or lost messages. */
    _Alignas(CACHE_LINE) _Atomic uint64_t roster;
    _Atomic uint64_t last_drop;

    struct bell message, room;
    _Alignas(CACHE_LINE) struct event durable;

    _Alignas(CACHE_LINE) _Atomic uint64_t leases_backed;
    _Atomic uint64_t lease_moves;   /* raised while a message passes from one lease to another */
    _Atomic int64_t room_by_expiry; /* when to ring for producers that poll, on EXPIRY_CLOCK */

    _Alignas(CACHE_LINE) _Atomic uint32_t sender_count;
    struct relay_block blocks[SENDERS_MAX];
};

#define NO_SUBSCRIPTION UINT32_MAX

enum subscription_state {
    SUBSCRIPTION_HOLDS = 1 << 0,       /* messages are stored until it takes them */
    SUBSCRIPTION_LOSSY = 1 << 1,       /* they are only kept for it while they fit */
    SUBSCRIPTION_REPLAYING = 1 << 2,   /* it is reading history, which lies before its cursors */
    SUBSCRIPTION_READY = 1 << 3,       /* it will get every later send */
    SUBSCRIPTION_LEASED = 1 << 4,      /* its messages must be acknowledged: see lease.h */
    SUBSCRIPTION_PASSED_OVER = 1 << 5, /* while it was joining: see subscription.h */
};

struct subscription {
    _Alignas(CACHE_LINE) _Atomic uint64_t missed;
    _Atomic uint64_t told; /* how many of those, and of the discards, its messages have reported */
    /* The channel's count of discarded sends: when it began, and as of its latest message. */
    _Atomic uint64_t discards_before, discards_seen;
    _Atomic uint64_t expired, skipped; /* these two add up over all the slot's owners */
    _Atomic uint64_t returns;          /* raised after a message has come back */
    struct lanebus_failure identity;   /* of its consumer, or its name; `cause` is not used */
};

enum consumer_state {
    CONSUMER_READY = 1 << 0,
    CONSUMER_SERVES = 1 << 1, /* it is not lossy */
    CONSUMER_DETACHED = 1 << 2,
};

#define PINS     16
#define NO_BLOCK UINT32_MAX

struct consumer_slot {
    /* The blocks that it may be reading, each as its unit + 1. */
    _Alignas(CACHE_LINE) _Atomic uint32_t pins[PINS];
    _Alignas(CACHE_LINE) _Atomic uint32_t attempt;    /* the lease of its latest try to take */
    _Atomic uint32_t block;                           /* of the relay */
    _Atomic uint64_t pending_missed, pending_expired; /* as in struct drop_count */
};

/* Under confirm=yes, what became of a ring's messages. Each is the end of the latest such one. */
struct outcome {
    _Atomic uint64_t lost;  /* it will never be acknowledged */
    _Atomic uint64_t taken; /* by a subscription that has ended */
};

/* One message that a subscription has taken and not acknowledged. See lease.h. */
struct lease {
    _Alignas(CACHE_LINE) _Atomic uint64_t word;
    _Atomic uint64_t seq, ticket;
    _Atomic int64_t deadline; /* on CLOCK_MONOTONIC */
    _Atomic uint16_t subscription, ring;
    _Atomic uint32_t size;
    _Atomic uint32_t expiry_s; /* on EXPIRY_CLOCK, rounded up */
    _Atomic uint32_t units[2]; /* pins, for its record and for its extent */
    _Atomic uint32_t deliveries, deliveries_forgiven;
    _Atomic uint32_t place; /* in its holder's own list */
};

_Static_assert(sizeof(struct block) == 64 && sizeof(struct ring) == 192 &&
                   sizeof(struct producer_slot) == 2240 && sizeof(struct subscription) == 128 &&
                   sizeof(struct consumer_slot) == 128 && sizeof(struct lease) == 64,
               "the layout changed: raise CONTROL_VERSION");
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2 && sizeof(size_t) == 8, "needs a 64-bit machine");

/* lanebus: a shared-memory message bus for processes on one Linux host.
 *
 * A call that fails returns a negative errno, and lanebus_last_error() then names the cause.
 * A bus handle is thread-safe. A producer or a consumer belongs to one thread at a time.
 * In a forked child every inherited handle fails with -ECHILD; it can still be closed.
 *
 * A struct that starts with `size` can grow: set `size` to its sizeof. A NULL pointer to such
 * options, or a zero in one of their fields, selects the default. */
#ifndef LANEBUS_H
#define LANEBUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define LANEBUS_VERSION "0.1.0"

#define LANEBUS_LANES        10
#define LANEBUS_PRIORITY_MAX 9
#define LANEBUS_NAME_MAX     255
#define LANEBUS_LABEL_MAX    31
#define LANEBUS_TTL_MAX_MS   INT64_C(1000000000000)

/* A timeout or deadline that never comes. Both are in nanoseconds. */
#define LANEBUS_FOREVER INT64_MAX

/* Maps a CORBA priority of -3..3 to 1..7. */
#define LANEBUS_PRIORITY_FROM_CORBA(priority) ((priority) + 4)

/* Results of a send that did not fail and stored nothing. */
#define LANEBUS_UNHEARD   1 /* no consumer is attached and the channel keeps no history */
#define LANEBUS_DISCARDED 2 /* the channel is full and its policy dropped this message */

struct lanebus;
struct lanebus_producer;
struct lanebus_consumer;

/* The cause of this thread's latest failure. A receive that finds nothing sets no text. */
const char *lanebus_last_error(void);

/* Now, in nanoseconds on CLOCK_MONOTONIC, the clock of deadlines. */
int64_t lanebus_now(void);

/* ---- The bus ---- */

struct lanebus_options {
    size_t size;
    const char *directory; /* default: $LANEBUS_DIR, $XDG_RUNTIME_DIR/lanebus, /tmp/lanebus-UID */
    int64_t timeout_ns;    /* how long to wait for each answer from the daemon; default 10 s */
    int64_t wait_ns;       /* how long to wait for a daemon to start; default: not at all */
};

/* -ECONNREFUSED: no daemon runs. -ETIMEDOUT: it does not answer. -EPROTO: another version. */
int lanebus_connect(const struct lanebus_options *options, struct lanebus **bus);

/* Also closes the producers and consumers still open on the bus, whose handles then dangle.
 * Like every close, it sets the handle to NULL and accepts one that is NULL already. */
void lanebus_close(struct lanebus **bus);

/* Ends the daemon, and returns once it has left the bus. */
int lanebus_stop_daemon(struct lanebus *bus);

/* ---- Channel settings (docs/settings.md) ---- */

enum lanebus_order { LANEBUS_ORDER_PRIORITY = 1, LANEBUS_ORDER_FIFO, LANEBUS_ORDER_ANY };

enum lanebus_when_full {
    LANEBUS_FULL_BLOCK = 1,
    LANEBUS_FULL_OLDEST,
    LANEBUS_FULL_LOWEST,
    LANEBUS_FULL_NEWEST,
    LANEBUS_FULL_REJECT,
};

/* Bit i of `stated` stands for the i-th field after it, and for lanebus_setting_info(i). */
enum {
    LANEBUS_SET_ORDER = 1 << 0,
    LANEBUS_SET_WHEN_FULL = 1 << 1,
    LANEBUS_SET_PRIORITY = 1 << 2,
    LANEBUS_SET_TTL = 1 << 3,
    LANEBUS_SET_MAX_MESSAGES = 1 << 4,
    LANEBUS_SET_MAX_BYTES = 1 << 5,
    LANEBUS_SET_RESERVE = 1 << 6,
    LANEBUS_SET_HISTORY = 1 << 7,
    LANEBUS_SET_REALTIME = 1 << 8,
    LANEBUS_SET_MAX_PRODUCERS = 1 << 9,
    LANEBUS_SET_MAX_CONSUMERS = 1 << 10,
};

/* A setting is stated if its field is not zero, or if its bit is in `stated`. */
struct lanebus_settings {
    size_t size;
    uint64_t stated;
    int64_t order;     /* enum lanebus_order; fixed at creation */
    int64_t when_full; /* enum lanebus_when_full */
    int64_t priority;
    int64_t ttl_ms;        /* 0: never */
    int64_t max_messages;  /* fixed */
    int64_t max_bytes;     /* of payload; fixed */
    int64_t reserve;       /* further messages that only priority 9 may store */
    int64_t history;       /* newest messages kept for consumers that come later */
    int64_t realtime;      /* 0 or 1; fixed */
    int64_t max_producers; /* fixed */
    int64_t max_consumers; /* fixed */
};

struct lanebus_setting_info {
    const char *name;    /* "when-full" */
    const char *values;  /* "block, oldest, lowest, newest or reject" */
    const char *summary; /* one line of help */
    bool fixed;          /* cannot change on a live channel */
    bool numeric;        /* its field is a quantity, not a choice among words */
};

/* Describes the index-th setting; NULL past the last. */
const struct lanebus_setting_info *lanebus_setting_info(size_t index);

/* States one setting from text, as in ("ttl", "250ms"). Letter case does not matter. */
int lanebus_settings_parse(struct lanebus_settings *settings, const char *name, const char *value);

#define LANEBUS_SETTING_TEXT_SIZE 32

/* Writes the index-th setting in the form that lanebus_settings_parse() reads. Returns its field.
 */
int64_t lanebus_settings_format(const struct lanebus_settings *settings, size_t index,
                                char text[LANEBUS_SETTING_TEXT_SIZE]);

/* Reads "0", "forever", or a number with ns, us, ms, s, m, h or d, as in "1.5s". */
int lanebus_parse_duration(const char *text, int64_t *ns);

/* ---- Channels ---- */

/* Makes a static channel, or makes a dynamic one static.
 * -EEXIST: it exists, and differs in a stated setting. */
int lanebus_channel_create(struct lanebus *bus, const char *name,
                           const struct lanebus_settings *settings);

/* Changes all the stated settings or none. -ENOENT: no such channel. -EPERM: a fixed setting. */
int lanebus_channel_set(struct lanebus *bus, const char *name,
                        const struct lanebus_settings *settings);

/* Reads every setting. The caller sets `settings->size`. */
int lanebus_channel_settings(struct lanebus *bus, const char *name,
                             struct lanebus_settings *settings);

/* Sends then fail with -EIDRM; so do receives, once they have taken what was stored. */
int lanebus_channel_delete(struct lanebus *bus, const char *name);

/* Sends that stored nothing, and stored messages that a consumer did not get. */
struct lanebus_losses {
    uint64_t unheard;   /* sends that returned LANEBUS_UNHEARD */
    uint64_t rejected;  /* sends that found no room and failed with -ENOBUFS or -EAGAIN */
    uint64_t discarded; /* sends that returned LANEBUS_DISCARDED */
    uint64_t evicted;   /* stored messages that `oldest` or `lowest` dropped to make room */
    uint64_t expired;   /* once if dropped to make room, else once per consumer that passed it */
    uint64_t skipped;   /* once per lossy consumer that fell behind it */
};

struct lanebus_subscription_stat {
    uint64_t id;
    uint64_t backlog;      /* messages that wait for it */
    uint64_t missed;       /* as lanebus_consumer_missed() */
    int64_t oldest_age_ns; /* of its backlog; -1 if that is empty or carries no send time */
    int32_t pid;
    bool lossy;
    char label[LANEBUS_LABEL_MAX + 1];
};

struct lanebus_channel_stat {
    char name[LANEBUS_NAME_MAX + 1];
    bool is_static;
    uint32_t producers, consumers;
    uint64_t sent;                  /* messages ever stored */
    uint64_t messages, bytes;       /* stored now */
    uint64_t depth[LANEBUS_LANES];  /* `messages`, by priority */
    uint64_t memory, memory_in_use; /* bytes of message memory: backed, and not reusable now */
    struct lanebus_losses losses;
    size_t subscription_count;
    const struct lanebus_subscription_stat *subscriptions;
    const struct lanebus_settings *settings;
};

struct lanebus_stat {
    size_t channel_count;
    const struct lanebus_channel_stat *const *channels; /* sorted by name */
};

/* Describes one channel, or all of them if `name` is NULL. Release the result with free(). */
int lanebus_stat(struct lanebus *bus, const char *name, struct lanebus_stat **stat);

/* What an open does about a channel that does not exist. */
enum lanebus_if_missing {
    LANEBUS_MISSING_CREATE, /* make a dynamic channel */
    LANEBUS_MISSING_WAIT,   /* wait up to `wait_ns`, then fail with -ETIMEDOUT */
    LANEBUS_MISSING_FAIL,   /* fail with -ENOENT */
};

/* ---- Producers ---- */

struct lanebus_producer_options {
    size_t size;
    const struct lanebus_settings *settings; /* what the channel must have, else -EEXIST */
    int64_t if_missing;                      /* enum lanebus_if_missing */
    int64_t wait_ns;                         /* default: the bus's timeout */
};

struct lanebus_qos {
    int priority;   /* 0 to 9, higher first */
    int64_t ttl_ms; /* from the moment of storing; 0 for never */
};

enum lanebus_hint {
    LANEBUS_HINT_NO_ID = 1 << 0,        /* messages have `serial` 0 */
    LANEBUS_HINT_NO_TIME = 1 << 1,      /* messages have `time_ns` 0 */
    LANEBUS_HINT_PRECISE_TIME = 1 << 2, /* instead of the time of the kernel's last tick */
};

/* -EUSERS: the channel has `max-producers` already. -ENOSPC: shared memory is full. */
int lanebus_producer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_producer_options *options,
                          struct lanebus_producer **out);
void lanebus_producer_close(struct lanebus_producer **producer);

const char *lanebus_producer_channel(const struct lanebus_producer *producer);

/* The `sender` of this producer's messages. */
uint64_t lanebus_producer_id(const struct lanebus_producer *producer);

/* The producer's own values where it has set them, else the channel's present ones. */
struct lanebus_qos lanebus_producer_qos(const struct lanebus_producer *producer);
int lanebus_producer_set_priority(struct lanebus_producer *producer, int priority);
int lanebus_producer_set_ttl(struct lanebus_producer *producer, int64_t ttl_ms);

/* A set of enum lanebus_hint; none at first. */
unsigned lanebus_producer_hints(const struct lanebus_producer *producer);
int lanebus_producer_set_hints(struct lanebus_producer *producer, unsigned hints);

/* How long a send waits for room under when-full=block; 10 s at first. */
int64_t lanebus_producer_timeout(const struct lanebus_producer *producer);
int lanebus_producer_set_timeout(struct lanebus_producer *producer, int64_t timeout_ns);

/* Waits until `count` consumers are attached. -ETIMEDOUT, -EINTR, -EIDRM. */
int lanebus_producer_wait_consumers(struct lanebus_producer *producer, unsigned count,
                                    int64_t timeout_ns);

/* Makes the call that waits now, or else the next one that would wait, fail with -EINTR.
 * Safe from any thread and in a signal handler. A signal alone interrupts nothing. */
void lanebus_producer_interrupt(struct lanebus_producer *producer);

/* Each send returns 0 once the message is stored, LANEBUS_UNHEARD, LANEBUS_DISCARDED, or:
 *   -EAGAIN    no room came within the timeout    -ENOBUFS  full, under when-full=reject
 *   -EMSGSIZE  over a quarter of `max-bytes`      -EINVAL   a priority or TTL out of range
 *   -ENOSPC    shared memory is full              -EIDRM    the channel was deleted
 *   -EINTR     interrupted while waiting          -EBUSY    a reservation is open
 *   -EBADMSG   the channel's memory is damaged
 * A NULL `qos` stands for the producer's. */
int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size);
int lanebus_send_with(struct lanebus_producer *producer, const void *data, size_t size,
                      const struct lanebus_qos *qos);

/* Sends one message, made of all the parts. */
int lanebus_send_gather(struct lanebus_producer *producer, const struct iovec *parts, size_t count,
                        const struct lanebus_qos *qos);

/* Sends one message per element. Stops at the first whose result is not 0, and returns that result;
 * `*stored` is the number before it. */
int lanebus_send_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored);

/* Writing in place: reserve finds room as a send does, and returns 0 with `size` bytes to fill, or
 * a send's error. Commit sends the first `size` of them, and returns 0, LANEBUS_UNHEARD or
 * LANEBUS_DISCARDED. An open reservation delays no other producer. */
int lanebus_reserve(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                    void **data);
int lanebus_commit(struct lanebus_producer *producer, size_t size);
void lanebus_abort(struct lanebus_producer *producer);

/* ---- Consumers ---- */

enum lanebus_spin {
    LANEBUS_SPIN_ADAPTIVE, /* spin briefly before sleeping, while that pays */
    LANEBUS_SPIN_NEVER,
    LANEBUS_SPIN_ALWAYS, /* never sleep */
};

struct lanebus_consumer_options {
    size_t size;
    const struct lanebus_settings *settings; /* what the channel must have, else -EEXIST */
    int64_t if_missing;                      /* enum lanebus_if_missing */
    int64_t wait_ns;                         /* default: the bus's timeout */
    const char *label; /* names it in stat and in errors; default: the program's name */
    int64_t lossy;     /* 1: never hold the channel back; skip what is a whole channel behind */
    int64_t depth;     /* get only the newest `depth` messages of each lane; implies `lossy` */
    int64_t spin;      /* enum lanebus_spin */
};

struct lanebus_message {
    const void *data; /* in shared memory, aligned to 16; valid until the next receive or close */
    size_t size;
    uint64_t serial; /* rises with each send; with `sender`, an id that is unique on the bus */
    uint64_t missed; /* messages that this consumer lost since the one before */
    uint64_t sender; /* lanebus_producer_id() */
    int32_t sender_pid;
    uint32_t sender_uid;
    int64_t time_ns; /* of sending, since the Unix epoch */
    int priority;
    bool history; /* it was sent before this consumer opened */
};

/* -EUSERS: the channel has `max-consumers` already. -ENOSPC: shared memory is full. */
int lanebus_consumer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_consumer_options *options,
                          struct lanebus_consumer **out);
void lanebus_consumer_close(struct lanebus_consumer **consumer);

/* All the losses that it has met, with those that no message has reported yet. */
uint64_t lanebus_consumer_missed(const struct lanebus_consumer *consumer);

/* As lanebus_producer_interrupt(). */
void lanebus_consumer_interrupt(struct lanebus_consumer *consumer);

/* Each receive returns 0 with a message, or:
 *   -EAGAIN  nothing came in time    -EIDRM    the channel was deleted, and nothing is left
 *   -EINTR   interrupted             -EBADMSG  the channel's memory is damaged */
int lanebus_receive(struct lanebus_consumer *consumer, struct lanebus_message *message,
                    int64_t timeout_ns);
int lanebus_receive_until(struct lanebus_consumer *consumer, struct lanebus_message *message,
                          int64_t deadline_ns);

/* Waits for one message, then adds others that wait. Returns how many, which may be fewer than
 * wait. All stay valid until the next receive. */
int lanebus_receive_batch(struct lanebus_consumer *consumer, struct lanebus_message *messages,
                          size_t capacity, int64_t timeout_ns);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

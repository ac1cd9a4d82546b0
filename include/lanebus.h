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
/* To GCC a function that is named like its struct hides a constructor. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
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
#define LANEBUS_UNHEARD   1 /* the channel has no subscription and keeps no history */
#define LANEBUS_DISCARDED 2 /* the channel is full and its policy dropped this message */

struct lanebus;
struct lanebus_producer;
struct lanebus_consumer;
struct lanebus_set;
struct lanebus_properties;
struct lanebus_message;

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

/* -ECONNREFUSED: no daemon runs. -ETIMEDOUT: it does not answer. -EPROTO: another version.
 * -EACCES: the bus is not shared with this user. -EDQUOT: that user has too many connections.
 * On a shared bus, any call that names a channel can give those two as well.
 * If the daemon goes later, calls that need it wait for the next one, up to the timeout. */
int lanebus_connect(const struct lanebus_options *options, struct lanebus **bus);

/* Also closes the producers, consumers and sets still open on the bus, whose handles then dangle.
 * Like every close, it sets the handle to NULL and accepts one that is NULL already. */
void lanebus_close(struct lanebus **bus);

/* Ends the daemon, and the channels that have no clients and do not persist. Returns once it has
 * left the bus. */
int lanebus_stop_daemon(struct lanebus *bus);

/* ---- Channel settings (docs/settings.md) ---- */

enum lanebus_persist { LANEBUS_PERSIST_NONE = 1, LANEBUS_PERSIST_CONNECTIONS, LANEBUS_PERSIST_ALL };

enum lanebus_kind { LANEBUS_TOPIC = 1, LANEBUS_QUEUE };

enum lanebus_on_failure { LANEBUS_FAILURE_DETACH = 1, LANEBUS_FAILURE_KEEP };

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
    LANEBUS_SET_KIND = 1 << 11,
    LANEBUS_SET_CONFIRM = 1 << 12,
    LANEBUS_SET_ACK_TIMEOUT = 1 << 13,
    LANEBUS_SET_ON_FAILURE = 1 << 14,
    LANEBUS_SET_MAX_DELIVERIES = 1 << 15,
    LANEBUS_SET_SENDERS = 1 << 16,
    LANEBUS_SET_MAX_SENDERS = 1 << 17,
    LANEBUS_SET_PERSIST = 1 << 18,
    LANEBUS_SET_DEAD_LETTER = 1 << 19,
    LANEBUS_SET_OWNER = 1 << 20,
    LANEBUS_SET_MAY_RECEIVE = 1 << 21,
    LANEBUS_SET_MAY_SEND = 1 << 22,
    LANEBUS_SET_MAY_ADMINISTER = 1 << 23,
};

#define LANEBUS_ACCOUNTS_SIZE 256

/* A setting is stated if its field is not zero or empty, or if its bit is in `stated`. */
struct lanebus_settings {
    size_t size;
    uint64_t stated;
    int64_t order;     /* enum lanebus_order; fixed at creation */
    int64_t when_full; /* enum lanebus_when_full */
    int64_t priority;
    int64_t ttl_ms;         /* 0: never */
    int64_t max_messages;   /* fixed */
    int64_t max_bytes;      /* of payload; fixed */
    int64_t reserve;        /* further messages that only priority 9 may store */
    int64_t history;        /* newest messages kept for consumers that come later */
    int64_t realtime;       /* 0 or 1; fixed */
    int64_t max_producers;  /* fixed */
    int64_t max_consumers;  /* fixed */
    int64_t kind;           /* enum lanebus_kind; fixed */
    int64_t confirm;        /* 0 or 1: every consumer must acknowledge; fixed */
    int64_t ack_timeout_ms; /* 0: none */
    int64_t on_failure;     /* enum lanebus_on_failure */
    int64_t max_deliveries;
    int64_t senders, max_senders; /* sender threads, at first and at most */
    int64_t persist;              /* enum lanebus_persist; fixed; only for static channels */
    char dead_letter[LANEBUS_NAME_MAX + 1]; /* empty: none */

    /* For a shared bus (docs/security.md). A list is like "alice, @video" or "*", and reads back as
     * numbers. Each right includes those before it, and the owner has all. */
    char owner[LANEBUS_ACCOUNTS_SIZE]; /* one user; fixed */
    char may_receive[LANEBUS_ACCOUNTS_SIZE];
    char may_send[LANEBUS_ACCOUNTS_SIZE];
    char may_administer[LANEBUS_ACCOUNTS_SIZE];
};

struct lanebus_setting_info {
    const char *name;    /* "when-full" */
    const char *values;  /* "block, oldest, lowest, newest or reject" */
    const char *summary; /* one line of help */
    bool fixed;          /* cannot change on a live channel */
    bool numeric;        /* its field is a quantity, not a word or text */
};

/* Describes the index-th setting; NULL past the last. */
const struct lanebus_setting_info *lanebus_setting_info(size_t index);

/* States one setting from text, as in ("ttl", "250ms"). Letter case does not matter. */
int lanebus_settings_parse(struct lanebus_settings *settings, const char *name, const char *value);

#define LANEBUS_SETTING_TEXT_SIZE (LANEBUS_NAME_MAX + 1)

/* Writes the index-th setting in the form that lanebus_settings_parse() reads. Returns its field,
 * or 0 for one that is text. */
int64_t lanebus_settings_format(const struct lanebus_settings *settings, size_t index,
                                char text[LANEBUS_SETTING_TEXT_SIZE]);

/* Reads "0", "forever", or a number with ns, us, ms, s, m, h or d, as in "1.5s". */
int lanebus_parse_duration(const char *text, int64_t *ns);

/* ---- Channels ---- */

/* Whether a text can name a channel or a subscription. */
int lanebus_check_name(const char *name);

/* Makes a static channel, or makes a dynamic one static.
 * -EEXIST: it exists, and differs in a stated setting. -EUSERS: the bus has `max-channels`. */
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

/* These three act on one named subscription, or on all of a channel's if `subscription` is NULL.
 * Purging drops the stored messages that no consumer holds, or only the parked ones. Retrying makes
 * parked messages wait for delivery again. Each writes how many to `count`, which may be NULL. */
int lanebus_purge(struct lanebus *bus, const char *channel, const char *subscription,
                  uint64_t *count);
int lanebus_purge_parked(struct lanebus *bus, const char *channel, const char *subscription,
                         uint64_t *count);
int lanebus_retry(struct lanebus *bus, const char *channel, const char *subscription,
                  uint64_t *count);

/* Deletes a named subscription, with what waits for it. -ENOENT. -EBUSY: it has consumers. */
int lanebus_unsubscribe(struct lanebus *bus, const char *channel, const char *subscription);

/* Sends that stored nothing, and stored messages that a consumer did not get. */
struct lanebus_losses {
    uint64_t unheard;   /* sends that returned LANEBUS_UNHEARD */
    uint64_t rejected;  /* sends that found no room and failed with -ENOBUFS or -EAGAIN */
    uint64_t discarded; /* sends that returned LANEBUS_DISCARDED */
    uint64_t evicted;   /* stored messages that `oldest` or `lowest` dropped to make room */
    uint64_t expired;   /* once if dropped to make room, else once per consumer that passed it */
    uint64_t skipped;   /* once per lossy consumer that fell behind it */
    uint64_t purged;    /* by lanebus_purge() and lanebus_purge_parked() */
    uint64_t dead_lettered; /* moved to the dead-letter channel */
};

struct lanebus_consumer_stat {
    uint64_t id;
    uint64_t held; /* messages that it has yet to acknowledge */
    int32_t pid;
    int32_t block; /* the sender thread that wakes it among many sleepers; -1 for none */
    bool detached; /* by on-failure=detach */
    char label[LANEBUS_LABEL_MAX + 1];
};

struct lanebus_subscription_stat {
    char name[LANEBUS_NAME_MAX + 1]; /* empty for a consumer's own, and for a queue's */
    bool is_shared;                  /* it is named, or a queue's */
    bool lossy;
    uint64_t backlog; /* messages that wait for a first or a further delivery */
    uint64_t held;    /* delivered, and not yet acknowledged */
    uint64_t parked;
    uint64_t missed;       /* by all its consumers */
    int64_t oldest_age_ns; /* of its backlog; -1 if that is empty or carries no send time */
    size_t consumer_count;
    const struct lanebus_consumer_stat *consumers;
};

struct lanebus_channel_stat {
    char name[LANEBUS_NAME_MAX + 1];
    bool is_static;
    uint32_t producers, consumers;
    uint32_t senders;               /* sender threads that run now */
    uint64_t sent;                  /* messages ever stored */
    uint64_t messages, bytes;       /* stored now */
    uint64_t depth[LANEBUS_LANES];  /* `messages` by priority, with those that are held or parked */
    uint64_t memory, memory_in_use; /* bytes of message memory: backed, and not reusable now */
    struct lanebus_losses losses;
    uint64_t journal_size;    /* in bytes */
    int journal_error;        /* the negative errno for which it cannot be written now, or 0 */
    bool journal_was_damaged; /* when the channel was restored from it */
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

enum lanebus_delivery_mode {
    LANEBUS_MODE_OF_CHANNEL, /* persistent if the channel is */
    LANEBUS_TRANSIENT,
    LANEBUS_PERSISTENT, /* -ENOTSUP unless the channel has persist=all */
};

/* Only an unbound producer takes these two, for the value of whichever channel it sends to. */
#define LANEBUS_PRIORITY_OF_CHANNEL INT32_MIN
#define LANEBUS_TTL_OF_CHANNEL      INT64_MIN

struct lanebus_qos {
    int priority; /* 0 to 9, higher first */
    enum lanebus_delivery_mode delivery_mode;
    int64_t ttl_ms;                              /* from the moment of storing; 0 for never */
    const struct lanebus_properties *properties; /* copied into the message; may be NULL */
};

enum lanebus_hint {
    LANEBUS_HINT_NO_ID = 1 << 0,        /* messages have `serial` 0 */
    LANEBUS_HINT_NO_TIME = 1 << 1,      /* messages have `time_ns` 0 */
    LANEBUS_HINT_PRECISE_TIME = 1 << 2, /* instead of the time of the kernel's last tick */
};

/* With a NULL `channel` the producer is unbound: it names a channel in each send.
 * -EUSERS: the channel has `max-producers` already. -ENOSPC: shared memory is full. */
int lanebus_producer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_producer_options *options,
                          struct lanebus_producer **out);
void lanebus_producer_close(struct lanebus_producer **producer);

/* NULL if it is unbound. */
const char *lanebus_producer_channel(const struct lanebus_producer *producer);

/* The largest message, with its properties, that its channel takes; 0 if it is unbound. */
size_t lanebus_producer_max_size(const struct lanebus_producer *producer);

/* The `sender` of this producer's messages; 0 if it is unbound, and has one for each channel. */
uint64_t lanebus_producer_id(const struct lanebus_producer *producer);

/* The producer's own values where it has set them, else the channel's present ones, or if it is
 * unbound the constants that end in _OF_CHANNEL. */
struct lanebus_qos lanebus_producer_qos(const struct lanebus_producer *producer);
int lanebus_producer_set_priority(struct lanebus_producer *producer, int priority);
int lanebus_producer_set_ttl(struct lanebus_producer *producer, int64_t ttl_ms);
int lanebus_producer_set_delivery_mode(struct lanebus_producer *producer,
                                       enum lanebus_delivery_mode mode);

/* A persistent send returns 0 only once its message is on disk, and a batch once all are. It waits
 * for that up to the send timeout, or the bus's if that is 0. It fails with -ETIMEDOUT, -EINTR, or
 * the journal's error, such as -ENOSPC or -EIO; the message may then still be delivered, unless the
 * journal was failing already.
 * A pipelined producer does not wait. Its flush does, for all that it has stored. */
bool lanebus_producer_pipelined(const struct lanebus_producer *producer);
int lanebus_producer_set_pipelined(struct lanebus_producer *producer, bool pipelined);
int lanebus_flush(struct lanebus_producer *producer, int64_t timeout_ns);

/* A set of enum lanebus_hint; none at first. */
unsigned lanebus_producer_hints(const struct lanebus_producer *producer);
int lanebus_producer_set_hints(struct lanebus_producer *producer, unsigned hints);

/* How long a send waits for room under when-full=block; 10 s at first. */
int64_t lanebus_producer_timeout(const struct lanebus_producer *producer);
int lanebus_producer_set_timeout(struct lanebus_producer *producer, int64_t timeout_ns);

/* Waits until `count` consumers are attached. -ETIMEDOUT, -EINTR, -EIDRM. */
int lanebus_producer_wait_consumers(struct lanebus_producer *producer, unsigned count,
                                    int64_t timeout_ns);

/* A descriptor to poll for reading, which the producer owns. It stops being readable when a send
 * fills the channel or finds it full, and is readable again once there may be room. */
int lanebus_producer_fd(struct lanebus_producer *producer);

/* Makes the call that waits now, or else the next one that would wait, fail with -EINTR.
 * Safe from any thread and in a signal handler. A signal alone interrupts nothing. */
void lanebus_producer_interrupt(struct lanebus_producer *producer);

/* Each send returns 0 once the message is stored, LANEBUS_UNHEARD, LANEBUS_DISCARDED, or:
 *   -EAGAIN    no room came within the timeout      -ENOBUFS       full, under when-full=reject
 *   -EMSGSIZE  over a quarter of `max-bytes`        -EINVAL        a value of `qos` is out of range
 *   -ENOSPC    shared memory is full                -EIDRM         the channel was deleted
 *   -EINTR     interrupted while waiting            -EBUSY         a reservation is open
 *   -ENOTSUP   persistent, and the channel is not   -EDESTADDRREQ  the producer is unbound
 *   -EBADMSG   a well-known property cannot be converted, or the channel's memory is damaged
 * A NULL `qos` stands for the producer's. */
int lanebus_send(struct lanebus_producer *producer, const void *data, size_t size);
int lanebus_send_with(struct lanebus_producer *producer, const void *data, size_t size,
                      const struct lanebus_qos *qos);

/* For an unbound producer, else -EISCONN. They never create the channel: -ENOENT. The producer
 * stays attached to the last 64 channels that heard it. */
int lanebus_send_to(struct lanebus_producer *producer, const char *channel, const void *data,
                    size_t size);
int lanebus_send_to_with(struct lanebus_producer *producer, const char *channel, const void *data,
                         size_t size, const struct lanebus_qos *qos);

/* Sends one message, made of all the parts. */
int lanebus_send_gather(struct lanebus_producer *producer, const struct iovec *parts, size_t count,
                        const struct lanebus_qos *qos);

/* Sends one message per element. Stops at the first whose result is not 0, and returns that result;
 * `*stored` is the number before it, or 0 if a wait for the disk fails. `stored` may be NULL. */
int lanebus_send_batch(struct lanebus_producer *producer, const struct iovec *messages,
                       size_t count, const struct lanebus_qos *qos, size_t *stored);

/* Writing in place: reserve finds room as a send does, and returns 0 with `size` bytes to fill, or
 * a send's error. Commit sends the first `size` of them, and returns as a send does, but never
 * waits for room. An open reservation delays no other producer. */
int lanebus_reserve(struct lanebus_producer *producer, size_t size, const struct lanebus_qos *qos,
                    void **data);
int lanebus_commit(struct lanebus_producer *producer, size_t size);
void lanebus_abort(struct lanebus_producer *producer);

/* Between begin and commit a bound producer's sends, in every form, are only collected, and return
 * 0. Commit stores them all or none, and consumers see all or none, also across a crash. It returns
 * as a send does, but never waits for room or drops a message: -ENOBUFS says that they do not fit,
 * and leaves the transaction open. Any other result ends it. With a persistent message in it,
 * commit waits for the disk even on a pipelined producer. A send that would make it larger than the
 * channel fails with -ENOBUFS. A close rolls it back.
 * -EALREADY: one is open already. -EINVAL: none is. -EBUSY: a reservation is open. */
int lanebus_transaction_begin(struct lanebus_producer *producer);
int lanebus_transaction_commit(struct lanebus_producer *producer);
int lanebus_transaction_rollback(struct lanebus_producer *producer);

enum lanebus_failure_cause {
    LANEBUS_FAILED_GONE = 1, /* it closed or died before it acknowledged */
    LANEBUS_FAILED_LATE,     /* it passed `ack-timeout` */
    LANEBUS_FAILED_SPENT,    /* it used up a message's `max-deliveries` */
    LANEBUS_FAILED_PENDING,  /* it had not acknowledged when the wait timed out */
};

struct lanebus_failure {
    uint64_t consumer; /* its id in a stat; 0 for a shared subscription as a whole */
    int32_t pid;
    enum lanebus_failure_cause cause;
    char label[LANEBUS_LABEL_MAX + 1]; /* or the start of that subscription's name */
};

/* Under confirm=yes (else -ENOTSUP), waits until every subscription has acknowledged all that this
 * producer stored since its last wait that did not time out. -ECOMM: nothing is left to wait for,
 * but some message never will be acknowledged. -ETIMEDOUT, -EINTR, -EIDRM.
 * Whatever the result, up to `*count` consumers that failed meanwhile are written to `failures`,
 * and their number to `*count`. The latest 16 are remembered. Both pointers may be NULL. */
int lanebus_wait_acknowledged(struct lanebus_producer *producer, int64_t timeout_ns,
                              struct lanebus_failure *failures, size_t *count);

/* Sends a message with a reply-to and a correlation id, and waits for the reply, which is valid
 * until the producer's next request. The request expires with the timeout. -ENOTCONN at once if no
 * consumer serves the channel. -ENOBUFS: it discards the request. -EBUSY: a transaction is open.
 * -ETIMEDOUT, or a send's error. */
int lanebus_request(struct lanebus_producer *producer, const void *data, size_t size,
                    const struct lanebus_qos *qos, struct lanebus_message *reply,
                    int64_t timeout_ns);

/* Answers through an unbound producer, else -EISCONN. LANEBUS_UNHEARD: the requester has gone.
 * -ENOMSG: the message has no reply-to.
 * -EACCES: the bus is shared, and reply-to does not start with "lanebus.reply.". */
int lanebus_reply(struct lanebus_producer *producer, const struct lanebus_message *request,
                  const void *data, size_t size, const struct lanebus_qos *qos);

/* ---- Consumers (docs/delivery.md) ---- */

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
    const char *subscription; /* a name to share, and to resume under; only on a topic */
    int64_t manual_ack;       /* 1: a receive does not acknowledge the messages before it */
    int64_t direct_wake; /* 1: never wait behind a sender thread; implied on a real-time channel */
    int64_t browse; /* 1: see what the queue, `subscription` or topic holds now, and take nothing */
    void *context;  /* for lanebus_consumer_context() */
};

struct lanebus_message {
    /* In shared memory, aligned to 16. Valid until the next receive or close; with `manual_ack` and
     * a `receipt`, also until it is acknowledged. It is not valid once it has been given back. */
    const void *data;
    size_t size;
    uint64_t serial; /* rises with each send; with `sender`, an id that is unique on the bus */
    uint64_t missed; /* messages that its subscription lost since the one before */
    uint64_t sender; /* lanebus_producer_id() */
    int32_t sender_pid;
    uint32_t sender_uid;
    int64_t time_ns;  /* of sending, since the Unix epoch */
    uint64_t receipt; /* not 0 if it has to be acknowledged, which history never has */
    int priority;
    uint32_t deliveries;      /* 1 the first time; to a browser, how many there have been */
    uint32_t properties_size; /* 0 if it has none */
    bool history;             /* it was sent before its subscription began */
    bool maybe_redelivered;   /* restored after a crash, which may have lost its acknowledgement */
    bool parked;              /* only a browser sees these */
    int64_t expiry_ns; /* when its TTL ends, on CLOCK_BOOTTIME; LANEBUS_FOREVER if it has none */
};

/* -EUSERS: the channel has `max-consumers` already. -ENOSPC: shared memory is full. */
int lanebus_consumer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_consumer_options *options,
                          struct lanebus_consumer **out);
void lanebus_consumer_close(struct lanebus_consumer **consumer);

const char *lanebus_consumer_channel(const struct lanebus_consumer *consumer);
void *lanebus_consumer_context(const struct lanebus_consumer *consumer);

/* A descriptor to poll for reading, which the consumer owns: it is readable while a message waits,
 * and receives keep it so. -EBUSY: the consumer is in a set, or listens and has none yet. */
int lanebus_consumer_fd(struct lanebus_consumer *consumer);

/* All the losses that its subscription has met, with those that no message has reported yet. */
uint64_t lanebus_consumer_missed(const struct lanebus_consumer *consumer);

/* As lanebus_producer_interrupt(). */
void lanebus_consumer_interrupt(struct lanebus_consumer *consumer);

/* Each receive returns 0 with a message, or:
 *   -EAGAIN   nothing came in time    -EIDRM         the channel was deleted, and nothing is left
 *   -EINTR    interrupted             -EBADMSG       the channel's memory is damaged
 *   -ENOBUFS  it holds too many       -ECONNABORTED  it passed `ack-timeout`, and was detached
 *   -ENOSPC   shared memory is too full to note that it holds one more */
int lanebus_receive(struct lanebus_consumer *consumer, struct lanebus_message *message,
                    int64_t timeout_ns);
int lanebus_receive_until(struct lanebus_consumer *consumer, struct lanebus_message *message,
                          int64_t deadline_ns);

/* Waits for one message, then adds others that wait. Returns how many, which may be fewer than
 * wait. All stay valid until the next receive. */
int lanebus_receive_batch(struct lanebus_consumer *consumer, struct lanebus_message *messages,
                          size_t capacity, int64_t timeout_ns);

/* On a queue, on a named subscription and under confirm=yes, a message is the consumer's until it
 * is acknowledged: by these calls, or without `manual_ack` by the next receive. A close gives back
 * what is left. -ESTALE: it is no longer the consumer's, for it passed `ack-timeout` or was settled
 * already. Acknowledging a message that needs none does nothing. */
int lanebus_ack(struct lanebus_consumer *consumer, const struct lanebus_message *message);
int lanebus_ack_all(struct lanebus_consumer *consumer);

/* Has the message delivered again, ahead of its lane. -ENOTSUP: it has no receipt. */
int lanebus_give_back(struct lanebus_consumer *consumer, const struct lanebus_message *message);

/* Makes the message's `ack-timeout` end no sooner than this long from now. */
int lanebus_extend(struct lanebus_consumer *consumer, const struct lanebus_message *message,
                   int64_t timeout_ns);

/* ---- Sets of consumers ---- */

/* A set and its consumers belong to one thread at a time. Closing it leaves them open. */
int lanebus_set_open(struct lanebus *bus, struct lanebus_set **out);
void lanebus_set_close(struct lanebus_set **set);

/* -EBUSY: it is in a set, has its own descriptor, or listens. Closing a consumer removes it. */
int lanebus_set_add(struct lanebus_set *set, struct lanebus_consumer *consumer);
int lanebus_set_remove(struct lanebus_set *set, struct lanebus_consumer *consumer);

/* As lanebus_consumer_fd() and lanebus_consumer_interrupt(). */
int lanebus_set_fd(struct lanebus_set *set);
void lanebus_set_interrupt(struct lanebus_set *set);

/* Receives from the consumer whose next message has the highest priority; equals take turns. It
 * counts as the next receive of the consumer that it served last. If a consumer fails, its error is
 * returned and it leaves the set. `*from` is that consumer in both cases; `from` may be NULL. */
int lanebus_set_receive(struct lanebus_set *set, struct lanebus_message *message,
                        struct lanebus_consumer **from, int64_t timeout_ns);

/* ---- Callbacks ---- */

/* Returning 0 acknowledges the message, unless `manual_ack` is set; anything else gives it back.
 * `message` is NULL if the consumer has failed, and lanebus_last_error() then says why. */
typedef int lanebus_callback(void *context, struct lanebus_consumer *consumer,
                             const struct lanebus_message *message);

/* Starts a thread, with all signals blocked, that receives and calls back. The consumer or the set
 * belongs to that thread until it is unlistened or closed, which waits for a running callback.
 * -EBUSY: it listens already, or the consumer is in a set.
 * -EDEADLK: unlisten from the callback, which must not close it either. */
int lanebus_consumer_listen(struct lanebus_consumer *consumer, lanebus_callback *callback,
                            void *context);
int lanebus_consumer_unlisten(struct lanebus_consumer *consumer);
int lanebus_set_listen(struct lanebus_set *set, lanebus_callback *callback, void *context);
int lanebus_set_unlisten(struct lanebus_set *set);

/* ---- Properties ---- */

/* These are converted to strings. A send fails with -EBADMSG if `type` or `reply-to` is bytes, or
 * if `reply-to` cannot name a channel. A correlation id may stay bytes. */
#define LANEBUS_PROPERTY_TYPE           "type"
#define LANEBUS_PROPERTY_CORRELATION_ID "correlation-id"
#define LANEBUS_PROPERTY_REPLY_TO       "reply-to"

/* For the names and values of one message, with 4 bytes for each. They count towards its size, with
 * 2 bytes more. */
#define LANEBUS_PROPERTIES_SIZE_MAX 65535

int lanebus_properties_new(struct lanebus_properties **out);
void lanebus_properties_free(struct lanebus_properties **properties);
void lanebus_properties_clear(struct lanebus_properties *properties);

/* Each replaces a property of that name, and allocates nothing. Names follow the rule for channels.
 * -E2BIG past the size limit. */
int lanebus_properties_set_bool(struct lanebus_properties *properties, const char *name,
                                bool value);
int lanebus_properties_set_int(struct lanebus_properties *properties, const char *name,
                               int64_t value);
int lanebus_properties_set_double(struct lanebus_properties *properties, const char *name,
                                  double value);
int lanebus_properties_set_string(struct lanebus_properties *properties, const char *name,
                                  const char *value);
int lanebus_properties_set_bytes(struct lanebus_properties *properties, const char *name,
                                 const void *data, size_t size);

/* As in JMS, a bool, an integer or a double also reads as a string, and a string as any of those
 * three; it is true if it is "true" in any letter case. -EBADMSG: no such conversion, or the string
 * is no number. -ENOENT: no such property. */
int lanebus_property_bool(const struct lanebus_message *message, const char *name, bool *value);
int lanebus_property_int(const struct lanebus_message *message, const char *name, int64_t *value);
int lanebus_property_double(const struct lanebus_message *message, const char *name, double *value);

/* Returns the length of the text, which ends with a NUL. -ERANGE: `capacity` is too small. */
int lanebus_property_string(const struct lanebus_message *message, const char *name, char *text,
                            size_t capacity);

/* `*data` points into the message. */
int lanebus_property_bytes(const struct lanebus_message *message, const char *name,
                           const void **data, size_t *size);

enum lanebus_type { LANEBUS_BOOL = 1, LANEBUS_INT, LANEBUS_DOUBLE, LANEBUS_STRING, LANEBUS_BYTES };

struct lanebus_property {
    char name[LANEBUS_NAME_MAX + 1];
    enum lanebus_type type;
    int64_t integer; /* or a bool */
    double real;
    const void *data; /* of bytes, or of a string without its NUL; points into the message */
    size_t size;
};

/* Lists a message's properties: `*position` starts at 0. Returns 1, or 0 after the last. */
int lanebus_property_next(const struct lanebus_message *message, size_t *position,
                          struct lanebus_property *property);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#pragma GCC diagnostic pop
#endif

#endif

/* A consumer of CHANNEL that checks what it gets against the book. A receive fails at once on a
 * message that is torn, repeated, out of order, or another worker's. */
#ifndef TESTS_STOPS_TAKER_H
#define TESTS_STOPS_TAKER_H

#include "tests/stops/book.h"

#include <sys/types.h>

struct taker {
    struct lanebus_consumer *consumer;
    struct tally *tally; /* of its subscription */
    struct lanebus_message last;
    uint32_t newest[LANEBUS_LANES];
};

/* A run has one shared subscription at most: its queue's, or a named one. */
void takers_prepare(const struct lanebus_settings *settings);

/* It acknowledges by hand, and never spins. */
struct taker taker_open(struct lanebus *bus, struct lanebus_consumer_options options);
#define TAKER(bus, ...) taker_open(bus, (struct lanebus_consumer_options){ __VA_ARGS__ })
void taker_close(struct taker *taker);

/* From now on, the jobs that this process holds may go to other workers. */
void takers_expect_death(pid_t pid);

/* Receives into `last`, having checked that the message before is still intact. Returns false if
 * none came, or the wait was interrupted. */
bool taker_receive(struct taker *taker, int64_t timeout_ns);

/* Enters `last`, which the caller has received in some other way. */
void taker_enter(struct taker *taker);

/* Each returns false if the job had timed out. */
bool taker_ack(struct taker *taker, const struct lanebus_message *message);
bool taker_give_back(struct taker *taker, const struct lanebus_message *message);

/* Receives and acknowledges all that waits. */
void taker_drain(struct taker *taker);

/* Whether its subscription has been given every stored message from `first` to before `end`. */
bool taker_has_seen(const struct taker *taker, uint32_t first, uint32_t end);

/* For one that has just drained its own subscription: it has all of a transaction, or none. */
void taker_check_transactions(const struct taker *taker);

/* For a drained subscription: each send since it began is finished, or counted as missed. For one
 * that began before any send, `stat` gives their exact number; else it is NULL. */
void taker_check_account(const struct taker *taker, const struct lanebus_channel_stat *stat);

/* From now on, the shared subscription may count a loss twice. */
void takers_allow_double_count(void);

/* Its count of missed messages, less what may have been counted twice. */
uint64_t taker_least_missed(const struct taker *taker);

/* Finishes a job of the shared subscription that has come out of the dead-letter channel. */
void takers_enter_dead_letter(const struct lanebus_message *message, bool may_repeat);

#endif

/* CHANNEL as a source of jobs that workers share. It has two forms, which must behave alike:
 * a queue, and a topic with one named subscription. */
#ifndef TESTS_SUPPORT_WORK_H
#define TESTS_SUPPORT_WORK_H

#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <lanebus.h>

/* Gives main()'s result. Under any other runner the form is a queue. */
#define run_on_both_forms(tests) work_run(__FILE__, tests, COUNT_OF(tests))
int work_run(const char *name, const struct CMUnitTest *tests, size_t count);

/* The subscription's name; NULL on a queue. */
const char *work_subscription(void);

/* Makes the channel and its subscription, with no worker yet. `settings` may be NULL. */
struct lanebus_producer *work_create(struct lanebus *bus, const struct lanebus_settings *settings);

struct lanebus_consumer *open_worker(struct lanebus *bus); /* with manual acknowledgement */
struct lanebus_consumer *open_automatic_worker(struct lanebus *bus);
struct lanebus_consumer *open_browser(struct lanebus *bus);

struct lanebus_subscription_stat work_stat(struct lanebus *bus);

/* The subscription's counts, which are 0 unless stated, as in (bus, .backlog = 2, .held = 1). */
#define expect_counts(bus, ...)                                                                    \
    expect_counts_at(bus, (struct lanebus_subscription_stat){ __VA_ARGS__ }, __FILE__, __LINE__)
void expect_counts_at(struct lanebus *bus, struct lanebus_subscription_stat expected,
                      const char *file, int line);

/* As expect_delivery(), and then settles the message. */
#define finish_job(worker, text, number)                                                           \
    settle_job_at(lanebus_ack, worker, text, number, __FILE__, __LINE__)
#define refuse_job(worker, text, number)                                                           \
    settle_job_at(lanebus_give_back, worker, text, number, __FILE__, __LINE__)
void settle_job_at(int (*settle)(struct lanebus_consumer *, const struct lanebus_message *),
                   struct lanebus_consumer *worker, const char *text, uint32_t number,
                   const char *file, int line);

/* Runs lanebus_purge(), lanebus_purge_parked() or lanebus_retry(), and returns its count. */
uint64_t work_operate(int (*operation)(struct lanebus *, const char *, const char *, uint64_t *),
                      struct lanebus *bus);

/* Puts acknowledgements and delivery counts on disk, by changing a setting. */
void save_progress(struct lanebus *bus);

/* Under max-deliveries=1: has a new worker fail the next job, and waits until that is parked. */
void park_job(struct lanebus *bus, const char *text);

/* Receives under a short ack-timeout, waits until that has passed, and leaves the channel with
 * none, so that no later step races against one. Nothing else may be held on the channel. */
struct lanebus_message hold_too_long(struct lanebus *bus, struct lanebus_consumer *consumer);

#endif

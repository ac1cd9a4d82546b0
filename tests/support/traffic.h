/* Producer and consumer processes that load CHANNEL and keep an account of every message.
 * A consumer fails at once on a message that is torn, repeated or out of order. */
#ifndef TESTS_SUPPORT_TRAFFIC_H
#define TESTS_SUPPORT_TRAFFIC_H

#include "tests/support/child.h"

#include <lanebus.h>

enum { TRAFFIC_PRODUCERS = 3, TRAFFIC_CONSUMERS = 3, TRAFFIC_LANES = 3, TRAFFIC_VICTIMS = 16 };

struct traffic;

/* Creates the channel. Most messages are small; some are up to `largest` bytes. */
struct traffic *traffic_create(struct lanebus *bus, const struct lanebus_settings *settings,
                               size_t largest, uint64_t seed);

/* Sends until traffic_stop(), or `quota` messages at most. */
struct child *traffic_start_producer(struct traffic *traffic, int index, uint32_t quota);

/* A producer that ends only when killed. Up to TRAFFIC_VICTIMS may follow each other at
 * an index. */
struct child *traffic_start_victim(struct traffic *traffic, int index);

uint32_t traffic_sent(const struct traffic *traffic, int index);
void traffic_stop(struct traffic *traffic);

/* Returns once it is attached. It is on the account, so start it before the producers. */
struct child *traffic_start_consumer(struct traffic *traffic, int index, bool lossy);

/* A consumer that may come and go at any time: it checks what it gets, and keeps no account. */
struct child *traffic_start_visitor(struct traffic *traffic);

/* Once all producers have ended: lets the consumer drain the channel and end, and checks that it
 * received, or counted as missed, every send that returned. Returns how many it missed. */
uint64_t traffic_settle(struct traffic *traffic, int index, struct child *consumer);

/* The usual case of all the above: every producer sends `quota` messages to every consumer, of
 * which the last is lossy. Returns how many the others missed. */
uint64_t traffic_run(struct traffic *traffic, uint32_t quota);

#endif

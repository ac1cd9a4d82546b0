/* Turns SIGINT and SIGTERM into a request to finish the work in hand and leave. */
#ifndef CLI_SHUTDOWN_H
#define CLI_SHUTDOWN_H

#include <lanebus.h>

/* A program that is still there two seconds after such a signal says so, and exits with 1. */
void shutdown_catch_signals(void);

/* Names the consumer whose wait a signal ends. Pass NULL before closing it. */
void shutdown_interrupts(struct lanebus_consumer *consumer);

bool shutdown_requested(void);

#endif

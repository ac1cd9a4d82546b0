/* Turns SIGINT and SIGTERM into a request to finish the work in hand and leave. */
#pragma once

#include <lanebus.h>

enum shutdown_patience {
    SHUTDOWN_SOON,      /* if still there two seconds after the signal, say so and exit with 1 */
    SHUTDOWN_WHEN_DONE, /* however long the work takes */
};

void shutdown_catch_signals(enum shutdown_patience patience);

/* Each names whose wait a signal ends. Pass NULL before closing that. */
void shutdown_interrupts(struct lanebus_consumer *consumer);
void shutdown_interrupts_set(struct lanebus_set *set);

bool shutdown_requested(void);

/* Takes messages for as long as `sub` is to run, and accounts for missed and late ones. */
#pragma once

#include <lanebus.h>

#include "cli/report.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct receiver {
    struct lanebus_consumer *consumer; /* with `manual_ack` */
    uint64_t wanted;                   /* how many more it may take */
    int64_t timeout_ns;

    int status; /* a failure ends the taking, whoever sets it */
    bool ended;
    uint64_t late;
    struct warning missed_warning, late_warning;
};

/* False after --count, --timeout, a signal or a failure. */
bool receiver_goes_on(const struct receiver *receiver);

/* Each returns how many messages it took. The first returns 0 when it would have to wait, or the
 * consumer may hold no more; the second only when the receiver ends. */
size_t receiver_poll(struct receiver *receiver, struct lanebus_message *messages, size_t capacity);
size_t receiver_wait(struct receiver *receiver, struct lanebus_message *messages, size_t capacity);

/* Takes note of the result of acknowledging or giving back. Being late is no reason to end. */
void receiver_settled(struct receiver *receiver, int result);

/* Gives the final counts, and returns an exit status. */
int receiver_finish(struct receiver *receiver);

/* The consumers through which `record` reads its channels. */
#pragma once

#include <lanebus.h>

struct tap {
    struct lanebus_consumer *consumer;
    bool is_persistent;
    bool holds;             /* it has messages to acknowledge */
    uint64_t missed_before; /* by its subscription, before this recording */
    uint64_t lost;          /* as noted in the recording */
};

/* Closing the bus closes the consumers; `each` is the caller's to free. */
struct taps {
    struct tap *each;
    size_t count;
    struct lanebus_set *set; /* NULL for one channel, whose consumer waits more cheaply alone */
    uint64_t streak;         /* turns that the set has given without a wait */
    struct tap *owed_batch;  /* the rest of the latest turn */
};

/* Refuses a queue, unless `options` are lossy or it `may_drain` one. Returns an exit status. */
int taps_open(struct taps *taps, struct lanebus *bus, char *const *channels, size_t count,
              const struct lanebus_consumer_options *options, bool may_drain);

/* As lanebus_receive_batch(). All the messages are from one tap. */
int taps_receive(struct taps *taps, struct lanebus_message *messages, size_t capacity,
                 int64_t timeout_ns, struct tap **from);

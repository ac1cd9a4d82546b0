/* A consumer. It has `manual_ack`, so that no receive acknowledges a job that was not handled. */
#pragma once

#include "handle.h"

struct consumer {
    struct handle handle;
    uint64_t receives;    /* each ends the loan of the payloads before it */
    uint64_t acks_of_all; /* each settles the messages before it */
};

struct reception {
    int64_t timeout_ns;
    bool copies;
};

/* Returns NULL with no exception if nothing came in time. */
PyObject *consumer_receive(struct consumer *self, struct reception how);

/* loop.c */
PyObject *loop_new(struct consumer *consumer, struct reception how);

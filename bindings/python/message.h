/* A received message. Its payload is copied at once, or else borrowed from the channel. */
#pragma once

#include "consumer.h"

struct message {
    PyObject ob_base;
    struct lanebus_message raw;
    PyObject *data;            /* NULL while it is only borrowed */
    PyObject *packed;          /* a copy of its properties, if it has any */
    struct consumer *consumer; /* if it is borrowed or has a receipt */
    uint64_t receive;          /* the consumer's that lent it; 0 if it is not borrowed */
    uint64_t acks_of_all;      /* the consumer's when it came, if it has a receipt */
    size_t views;
    struct exported exported; /* while it has views */
    bool is_settled;          /* or needs no acknowledgement */
    bool is_abandoned;        /* it goes back with its last view */
};

static inline bool message_needs_ack(const struct message *self)
{
    return !self->is_settled && self->acks_of_all == self->consumer->acks_of_all;
}

/* `consumer` may be NULL for a copy with no receipt. */
PyObject *message_new(struct consumer *consumer, const struct lanebus_message *raw, bool copies);

/* A message with these properties and no payload, which lasts as long as this one. */
struct lanebus_message message_envelope(const struct message *message);

/* payload.c */
PyObject *payload_data(struct message *self, void *closure);
int payload_lend(struct message *self, Py_buffer *view, int flags);
void payload_return(struct message *self, Py_buffer *view);

/* settle.c */
PyObject *settle_ack(struct message *self, PyObject *args);
PyObject *settle_give_back(struct message *self, PyObject *args);
PyObject *settle_extend(struct message *self, PyObject *seconds);
PyObject *settle_on_exit(struct message *self, PyObject *args);

/* Gives it back if it is unsettled, and never raises. Where it cannot, the close does. */
void settle_abandon(struct message *self);

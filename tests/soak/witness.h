/* Checks each message that one consumer gets against the book, and marks it there. */
#pragma once

#include "tests/soak/actor.h"

enum { SENDERS_REMEMBERED = 64 };

struct witness {
    struct actor *actor;
    struct account *account;
    /* No message of a seat that is numbered below this may still come. By lane, unless `fifo`. */
    uint32_t passed[LANEBUS_LANES][SEATS];
    struct latest {
        uint64_t sender, serial;
        uint32_t number;
    } latest[SENDERS_REMEMBERED][LANEBUS_LANES];
    int64_t parts_due; /* not 0 while it has part of a transaction */
};

/* Each round takes a fresh one. */
void witness_init(struct witness *witness, struct actor *actor);

union label witness_receive(struct witness *witness, const struct lanebus_message *message);

/* A receive has found the channel empty. */
void witness_nothing(const struct witness *witness);

/* Returns the marks that the message had before. */
unsigned witness_mark(const struct witness *witness, union label label, enum mark mark);

/* The daemon as a producer, for a moment, in a slot that no client has. */
#pragma once

#include "shm/carve.h"
#include "shm/writer.h"

struct own_writer {
    struct writer writer;
    struct carver memory;
    size_t memory_size;
    bool has_slot;
};

/* Close it after any result. */
int own_writer_open(struct own_writer *own, struct channel *channel, uint32_t slot,
                    struct origin origin);
void own_writer_close(struct own_writer *own);

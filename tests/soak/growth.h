/* What the bus takes up at quiet points: no client processes, and only the lasting channels. */
#pragma once

#include "tests/support/fixture.h"

enum gauge {
    MEMORY_KIB,
    DESCRIPTORS,
    THREADS,
    BUS_FILES,
    JOURNALS,
    SHM_OBJECTS,
    JOURNALS_KIB,
    TMPFS_KIB,
    GAUGES
};

struct growth {
    unsigned samples;
    uint64_t first[GAUGES], last[GAUGES], least[GAUGES], peak[GAUGES];
};

/* Fails if something has grown. All samples must be of the same daemon. */
void growth_sample(struct growth *growth, struct fixture *fixture);
void growth_print(const struct growth *growth);

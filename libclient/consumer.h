/* A consumer's handle. It is all zeros in a forked child, where no fast path accepts it. */
#pragma once

#include "libclient/attachment.h"
#include "libclient/wait.h"
#include "shm/reader.h"

struct lanebus_consumer {
    uint32_t burst; /* messages since a receive last found none */
    uint32_t mean_burst;
    struct reader reader;
    struct waiter waiter;
    struct attachment *attachment;
};

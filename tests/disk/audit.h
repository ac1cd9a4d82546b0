/* Judges what a daemon recovers against a workload's diary. */
#pragma once

#include "tests/disk/workload.h"

struct recovered {
    uint32_t deliveries[DIARY_SIZE]; /* of each message; 0 if it did not come */
    uint64_t serials[DIARY_SIZE];
    char fault[256]; /* the first promise that was broken, or empty */
};

/* Starts a daemon on the state folder, takes every message, and powers off. `moment` is when the
 * workload lost power. */
struct recovered recover_and_audit(struct fixture *fixture, const struct diary *diary,
                                   size_t moment);

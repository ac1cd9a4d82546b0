/* Keeps views of shared memory readable across a fork. A child does not inherit a channel's
 * mappings, and a memoryview cannot be revoked, so the child gets a copy at the same address. */
#pragma once

#include <sys/queue.h>

#include "core.h"

struct exported {
    LIST_ENTRY(exported) link;
    char *data, *copy;
    size_t size;
};

/* How many forks lie between the import and this process. */
extern unsigned fork_count;

int exports_init(void);
void exports_add(struct exported *range, const void *data, size_t size);
void exports_remove(struct exported *range);

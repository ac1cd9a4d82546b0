/* Who has which slot of a channel. The lowest free one is given out, which keeps scans short. */
#pragma once

#include <stdint.h>

struct table {
    void **entries; /* by slot; NULL for a free one */
    uint32_t size, count;
};

/* Returns the slot, or -ENOMEM. */
int table_add(struct table *table, void *entry);
/* For a slot that is free. */
int table_put(struct table *table, uint32_t slot, void *entry);
void table_remove(struct table *table, uint32_t slot);

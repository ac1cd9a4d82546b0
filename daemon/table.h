/* Who has which slot of a channel. The lowest free one is given out, which keeps scans short. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
    void **entries; /* by slot; NULL for a free one */
    uint32_t size, count;
};

/* NULL if the slot is free, or past the end. */
static inline void *table_get(const struct table *table, uint32_t slot)
{
    return slot < table->size ? table->entries[slot] : NULL;
}

uint32_t table_free_slot(const struct table *table);

/* For a slot that is free. */
int table_put(struct table *table, uint32_t slot, void *entry);
void table_remove(struct table *table, uint32_t slot);

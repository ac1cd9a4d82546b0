#include "daemon/table.h"

#include <stdlib.h>

#include "daemon/log.h"

int table_put(struct table *table, uint32_t slot, void *entry)
{
    if (slot >= table->size) {
        void **grown = reallocarray(table->entries, slot + 1, sizeof *grown);
        if (!grown)
            return daemon_out_of_memory();
        table->entries = grown;
        while (table->size <= slot)
            table->entries[table->size++] = NULL;
    }
    table->entries[slot] = entry;
    table->count++;
    return 0;
}

uint32_t table_free_slot(const struct table *table)
{
    uint32_t slot = table->count == table->size ? table->size : 0;
    while (table_get(table, slot))
        slot++;
    return slot;
}

void table_remove(struct table *table, uint32_t slot)
{
    table->entries[slot] = NULL;
    table->count--;
}

#include "daemon/table.h"

#include <stdlib.h>

#include "daemon/log.h"
#include "shm/error.h"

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
    return (int)slot;
}

int table_add(struct table *table, void *entry)
{
    uint32_t slot = table->count == table->size ? table->size : 0;
    while (slot < table->size && table->entries[slot])
        slot++;
    return table_put(table, slot, entry);
}

void table_remove(struct table *table, uint32_t slot)
{
    table->entries[slot] = NULL;
    table->count--;
}

#include "daemon/table.h"

#include <stdlib.h>

#include "shm/error.h"

int table_add(struct table *table, void *entry)
{
    if (table->count == table->size) {
        void **grown = reallocarray(table->entries, table->size + 1, sizeof *grown);
        if (!grown)
            return error_set(-ENOMEM, "the daemon is out of memory");
        table->entries = grown;
        table->entries[table->size++] = NULL;
    }
    int slot = 0;
    while (table->entries[slot])
        slot++;
    table->entries[slot] = entry;
    table->count++;
    return slot;
}

void table_remove(struct table *table, uint32_t slot)
{
    table->entries[slot] = NULL;
    table->count--;
}

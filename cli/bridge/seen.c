#include "cli/bridge/seen.h"

#include <string.h>

static bool is_used(struct digest slot)
{
    return slot.high || slot.low;
}

/* Where it is, or else the empty slot where it belongs. */
static size_t place(const struct digest *table, struct digest id)
{
    size_t i = id.low % SEEN_SLOTS;
    while (is_used(table[i]) && (table[i].high != id.high || table[i].low != id.low))
        i = (i + 1) % SEEN_SLOTS;
    return i;
}

bool seen_has(const struct seen *seen, struct digest id)
{
    for (size_t i = 0; i < 2; i++)
        if (is_used(seen->tables[i][place(seen->tables[i], id)]))
            return true;
    return false;
}

void seen_add(struct seen *seen, struct digest id)
{
    if (seen->count == SEEN_LEAST) {
        seen->newer = !seen->newer;
        seen->count = 0;
        memset(seen->tables[seen->newer], 0, sizeof seen->tables[0]);
    }
    struct digest *table = seen->tables[seen->newer];
    table[place(table, id)] = id;
    seen->count++;
}

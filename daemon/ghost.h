/* A channel that the daemon cannot serve, but whose name stays taken so that no twin hides it.
 * Either its shared memory was removed while clients had it mapped, and they go on among
 * themselves, or its journal could not be restored. */
#pragma once

#include <limits.h>

#include "daemon/ledger.h"

struct ghost {
    char name[LANEBUS_NAME_MAX + 1], journal_file[NAME_MAX + 1];
    uint64_t id;
    struct ledger *ledger; /* NULL if it is only a journal */
    uint32_t row_count;
    LIST_ENTRY(ghost) link;
};

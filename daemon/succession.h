/* How one daemon follows another: what it leaves, and what the next takes over or restores. */
#pragma once

#include "daemon/member.h"

/* A channel whose shared memory was removed while clients had it mapped. They go on among
 * themselves, so its name stays taken until the last of them has gone. */
struct ghost {
    uint64_t id;
    struct ledger *ledger;
    uint32_t row_count;
    LIST_ENTRY(ghost) link;
};

struct succession {
    struct members *members;
    LIST_HEAD(, ghost) ghosts;
};

/* Adopts the channels in shared memory, restores those that are only on disk, and removes the rest
 * of what was left. */
int succession_take_over(struct succession *succession);

/* -ESTALE if a ghost still has that name. With NULL it only lets go of those that are over. */
int succession_check_ghosts(struct succession *succession, const char *name);

/* -ENOENT if no ghost has that name. */
int succession_delete_ghost(struct succession *succession, const char *name);

/* Channels that have clients always stay. So do the others, unless the bus `has_ended`. */
void succession_leave(struct succession *succession, bool has_ended);

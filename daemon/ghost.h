/* A channel that the daemon cannot serve, but whose name stays taken so that no twin hides it.
 * Either its shared memory was removed while clients had it mapped, and they go on among
 * themselves, or its journal could not be restored. */
#pragma once

#include <limits.h>

#include "daemon/ledger.h"

struct ghost {
    char name[LANEBUS_NAME_MAX + 1], journal_file[NAME_MAX + 1];
    struct ledger *ledger; /* NULL if it is only a journal */
    uint32_t row_count;
    LIST_ENTRY(ghost) link;
};

LIST_HEAD(ghosts, ghost);

/* Returns one without a ledger, or NULL. */
struct ghost *ghost_add(struct ghosts *ghosts, const char *name, const char *journal_file);
struct ghost *ghost_find(const struct ghosts *ghosts, const char *name);

/* Removes its ledger and its objects, and frees it. A journal stays. */
void ghost_discard(const struct home *home, struct ghost *ghost);

/* A client has closed that member, or all that it had on the channel of that name. */
void ghosts_note_close(struct ghosts *ghosts, uid_t uid, uint64_t client, uint64_t member,
                       const char *name);

void ghosts_free(struct ghosts *ghosts);

#include "daemon/ghost.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ghost *ghost_add(struct ghosts *ghosts, const char *name, const char *journal_file)
{
    struct ghost *ghost = calloc(1, sizeof *ghost);
    if (!ghost)
        return NULL;
    snprintf(ghost->name, sizeof ghost->name, "%s", name);
    snprintf(ghost->journal_file, sizeof ghost->journal_file, "%s", journal_file);
    LIST_INSERT_HEAD(ghosts, ghost, link);
    return ghost;
}

struct ghost *ghost_find(const struct ghosts *ghosts, const char *name)
{
    struct ghost *ghost;
    LIST_FOREACH(ghost, ghosts, link)
        if (strcmp(ghost->name, name) == 0)
            break;
    return ghost;
}

static void ghost_free(struct ghost *ghost)
{
    LIST_REMOVE(ghost, link);
    free(ghost->ledger);
    free(ghost);
}

void ghost_discard(const struct home *home, struct ghost *ghost)
{
    if (ghost->ledger) {
        ledger_remove(home, ghost->ledger->head.objects.id);
        objects_unlink(home, &ghost->ledger->head.objects);
    }
    ghost_free(ghost);
}

void ghosts_note_close(struct ghosts *ghosts, uid_t uid, uint64_t client, uint64_t member,
                       const char *name)
{
    struct ghost *ghost;
    LIST_FOREACH(ghost, ghosts, link) {
        bool is_named = name && strcmp(ghost->name, name) == 0;
        for (uint32_t slot = 0; slot < ghost->row_count; slot++) {
            for (enum role role = 0; role < ROLES; role++) {
                struct ledger_member *entry = &ghost->ledger->rows[slot].members[role];
                if (entry->client == client && entry->uid == uid &&
                    (is_named || entry->id == member))
                    entry->id = 0;
            }
        }
    }
}

void ghosts_free(struct ghosts *ghosts)
{
    for (struct ghost *next = LIST_FIRST(ghosts), *ghost; (ghost = next);) {
        next = LIST_NEXT(ghost, link);
        ghost_free(ghost);
    }
}

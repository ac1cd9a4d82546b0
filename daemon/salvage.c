#include "daemon/salvage.h"

#include "daemon/log.h"
#include "daemon/provision.h"
#include "daemon/recorder.h"
#include "daemon/restore.h"

int salvage_remake(struct registry *registry, const struct ledger_head *was)
{
    struct hosted *hosted;
    int r = 0;
    if (was->journal_file[0])
        restore_channel(registry, was->journal_file);
    else if (was->is_static)
        r = provision_create(registry, was->name, &was->settings, CREATE_PAST_LIMITS, &hosted);
    if (was->is_from_config && (hosted = registry_find(registry, was->name)))
        provision_mark_from_config(hosted);
    return r;
}

struct hosted *salvage_replace(struct members *members, struct hosted *hosted)
{
    struct registry *registry = members->registry;
    struct ledger_head was;
    ledger_describe(&was, hosted);
    hosted->is_deleted = true; /* so that its journal stays as it is */
    recorder_stop(hosted, false);
    hosted_abandon(hosted);
    members_forget(members, hosted); /* or one of them could keep it, at its owner's cost */
    registry_remove(registry, hosted);

    if (salvage_remake(registry, &was) < 0)
        log_error("restore-failed", was.name);
    return registry_find(registry, was.name);
}

static int revive(struct registry *registry, struct ghost *ghost)
{
    if (ledger_has_live_client(registry->home, ghost->ledger, ghost->row_count))
        return error_set(-ESTALE,
                         "the shared memory of channel \"%s\" was removed, and clients still "
                         "use it; it takes no new ones until they have gone",
                         ghost->name);
    struct ghost was = *ghost;
    ghost_discard(registry->home, ghost);
    return was.journal_file[0] && restore_channel(registry, was.journal_file) < 0 ? -ESTALE : 0;
}

int salvage_ghost(struct registry *registry, const char *name, struct hosted **hosted)
{
    struct ghost *ghost = ghost_find(&registry->ghosts, name);
    int r = ghost ? revive(registry, ghost) : 0;
    *hosted = ghost ? registry_find(registry, name) : NULL;
    return r;
}

void salvage_deserted_ghosts(struct registry *registry)
{
    for (struct ghost *next = LIST_FIRST(&registry->ghosts), *ghost; (ghost = next);) {
        next = LIST_NEXT(ghost, link);
        if (ghost->ledger)
            revive(registry, ghost);
    }
}

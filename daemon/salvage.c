#include "daemon/salvage.h"

#include "daemon/ledger.h"
#include "daemon/log.h"
#include "daemon/provision.h"
#include "daemon/recorder.h"
#include "daemon/restore.h"

void salvage_replace(struct members *members, struct hosted *hosted)
{
    struct registry *registry = members->registry;
    const struct hosted was = *hosted;
    const char *name = was.channel.name;
    hosted->is_deleted = true; /* so that its journal stays as it is */
    recorder_stop(hosted, false);
    hosted_abandon(hosted);
    members_forget(members, hosted); /* or one of them could keep it, at its owner's cost */
    registry_remove(registry, hosted);

    if (was.journal_file[0])
        restore_channel(registry, was.journal_file);
    else if (was.is_static && provision_recreate(registry, name, &was.settings) < 0)
        log_error("restore-failed", name);
    if (was.is_from_config && registry_find(registry, name, &hosted) == 0) {
        hosted->is_from_config = true;
        ledger_write_head(hosted, LEDGER_LIVE);
    }
}

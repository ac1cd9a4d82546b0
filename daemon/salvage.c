#include "daemon/salvage.h"

#include "daemon/ledger.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/restore.h"

static void replace(struct registry *registry, struct hosted *hosted)
{
    const struct hosted was = *hosted;
    const char *name = was.channel.name;
    hosted->is_deleted = true; /* so that its journal stays as it is */
    recorder_stop(hosted, false);
    hosted_abandon(hosted);
    registry_remove(registry, hosted);

    if (was.journal_file[0])
        restore_channel(registry, was.journal_file);
    else if (was.is_static && registry_create_static(registry, name, &was.settings) < 0)
        log_line("%s", error_text());
    if (was.is_from_config && registry_find(registry, name, &hosted) == 0) {
        hosted->is_from_config = true;
        ledger_write_head(hosted, false);
    }
}

void salvage_check_one(struct registry *registry, const char *name)
{
    struct hosted *hosted;
    if (registry_find(registry, name, &hosted) == 0 &&
        !(hosted_has_its_size(hosted) && hosted_is_sealed(hosted)))
        replace(registry, hosted);
}

static void note_if_wiped(struct hosted *hosted, void *wiped)
{
    if (!hosted_is_sealed(hosted))
        *(struct hosted **)wiped = hosted;
}

/* One at a time, since whoever wipes them could keep the daemon busy. */
void salvage_check_all(struct registry *registry)
{
    struct hosted *wiped = NULL;
    registry_visit(registry, note_if_wiped, &wiped);
    if (wiped)
        replace(registry, wiped);
}

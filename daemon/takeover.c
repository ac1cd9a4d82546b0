#include "daemon/takeover.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/adopt.h"
#include "daemon/log.h"
#include "daemon/restore.h"
#include "journal/folder.h"
#include "journal/segment.h"

struct heir {
    struct members *members;
    struct registry *registry;
    void *claimed; /* a tsearch() set of the journals that have a channel or a ghost */
};

typedef int file_visitor(struct heir *heir, const char *file);

/* Ends at the first failure. The list is complete beforehand, so `visit` may change the folder. */
static int for_each_file(struct heir *heir, int at_fd, const char *folder, file_visitor *visit)
{
    struct dirent **entries;
    int count = scandirat(at_fd, folder, &entries, NULL, alphasort), r = 0;
    if (count < 0)
        return error_from_errno("cannot list the folder %s: %m", folder);
    for (int i = 0; i < count; i++) {
        if (r == 0 && entries[i]->d_name[0] != '.')
            r = visit(heir, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return r;
}

static int for_each_ledger(struct heir *heir, file_visitor *visit)
{
    return for_each_file(heir, heir->registry->home->directory_fd, LEDGER_FOLDER, visit);
}

static int for_each_stored_file(struct heir *heir, file_visitor *visit)
{
    const struct store *store = heir->registry->store;
    return store->fd < 0 ? 0 : for_each_file(heir, AT_FDCWD, store->path, visit);
}

static int note_ledger(struct heir *heir, const char *file)
{
    registry_note_id(heir->registry, strtoull(file, NULL, 16));
    return 0;
}

/* A journal is named after its channel's id, unless somebody has renamed it. */
static int note_or_remove_journal(struct heir *heir, const char *file)
{
    const char *suffix = strstr(file, JOURNAL_SUFFIX SEGMENT_TEMPORARY_SUFFIX);
    if (suffix && strcmp(suffix, JOURNAL_SUFFIX SEGMENT_TEMPORARY_SUFFIX) == 0)
        unlinkat(heir->registry->store->fd, file, 0);
    else if (journal_is_file_name(file))
        registry_note_claimed_id(heir->registry, strtoull(file, NULL, 16));
    return 0;
}

static bool is_shortage(int error)
{
    return error == -ENOMEM || error == -EMFILE || error == -ENFILE || error == -ENOSPC;
}

/* A ghost takes the ledger, and leaves NULL in its place. */
static int adopt_or_keep_name(struct heir *heir, struct ledger **ledger, uint32_t row_count)
{
    const struct ledger_head *head = &(*ledger)->head;
    int r = adopt_channel(heir->members, *ledger, row_count);
    if (r == 0 || r == -EIDRM)
        return r;
    if (r != -ESTALE)
        log_event(LOG_ERR, "restore-failed", head->name, "cannot take over channel \"%s\": %s",
                  head->name, error_text());
    if (is_shortage(r) || !ledger_has_live_client(heir->registry->home, *ledger, row_count))
        return r;
    struct ghost *ghost = ghost_add(&heir->registry->ghosts, head->name, head->journal_file);
    if (!ghost)
        return daemon_out_of_memory();
    ghost->ledger = *ledger;
    ghost->row_count = row_count;
    *ledger = NULL;
    return 0;
}

/* A shortage may pass, so it stops the daemon and costs no channel. So does a ledger of another
 * version that may be in use, or new clients would meet in an empty twin. */
static int take_over_ledger(struct heir *heir, const char *file)
{
    const struct home *home = heir->registry->home;
    uint64_t id = strtoull(file, NULL, 16);
    struct ledger *ledger;
    uint32_t row_count;
    int r = ledger_read(home, id, &ledger, &row_count);
    if (r == 0)
        r = adopt_or_keep_name(heir, &ledger, row_count);
    free(ledger);
    if (r == 0 || is_shortage(r))
        return r;
    if (r == -EPROTO && home_has_clients(home))
        return error_set(r, "%s; end the clients of this bus first", error_text());
    if (r == -EPROTO)
        log_event(LOG_WARNING, "channel-dropped", NULL,
                  "%s; all that is not in its journal is dropped", error_text());
    ledger_remove(home, id);
    return 0;
}

static int remove_if_unowned(struct heir *heir, const char *object)
{
    uint64_t id = objects_id_of(heir->registry->home, object);
    if (id && !ledger_exists(heir->registry->home, id))
        shm_unlink(object);
    return 0;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_file(void *file)
{
    (void)file;
}

static int claim_journals(struct heir *heir)
{
    const struct ghost *ghost;
    LIST_FOREACH(ghost, &heir->registry->ghosts, link)
        if (!tsearch(ghost->journal_file, &heir->claimed, compare_files))
            return daemon_out_of_memory();
    for (const struct hosted *hosted = registry_after(heir->registry, ""); hosted;
         hosted = registry_after(heir->registry, hosted->channel.name))
        if (!tsearch(hosted->journal_file, &heir->claimed, compare_files))
            return daemon_out_of_memory();
    return 0;
}

static int restore_if_unclaimed(struct heir *heir, const char *file)
{
    if (journal_is_file_name(file) && !tfind(file, &heir->claimed, compare_files))
        restore_channel(heir->registry, file);
    return 0;
}

int takeover(struct members *members)
{
    struct heir heir = { members, members->registry, NULL };
    /* All ids first, or a channel that is made anew could get that of a later one. */
    int r = for_each_stored_file(&heir, note_or_remove_journal);
    if (r == 0)
        r = for_each_ledger(&heir, note_ledger);
    if (r == 0)
        r = for_each_ledger(&heir, take_over_ledger);
    if (r == 0)
        r = for_each_file(&heir, AT_FDCWD, SHM_FOLDER, remove_if_unowned);
    if (r == 0)
        r = claim_journals(&heir);
    if (r == 0)
        r = for_each_stored_file(&heir, restore_if_unclaimed);
    tdestroy(heir.claimed, keep_file);
    return r;
}

#include "daemon/succession.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/adopt.h"
#include "daemon/log.h"
#include "daemon/recorder.h"
#include "daemon/restore.h"
#include "daemon/survey.h"
#include "journal/folder.h"
#include "journal/segment.h"

/* The list is complete before the first call, so `visit` may change the folder. */
static int for_each_file(struct succession *succession, int at_fd, const char *folder,
                         void (*visit)(struct succession *, const char *))
{
    struct dirent **entries;
    int count = scandirat(at_fd, folder, &entries, NULL, alphasort);
    if (count < 0)
        return error_from_errno("cannot list the folder %s: %m", folder);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            visit(succession, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static bool has_live_client(const struct home *home, const struct ghost *ghost)
{
    for (uint32_t slot = 0; slot < ghost->row_count; slot++)
        for (enum role role = 0; role < ROLES; role++)
            if (ghost->ledger->rows[slot].members[role].id &&
                byte_is_locked(home->clients_fd, ghost->ledger->rows[slot].members[role].client))
                return true;
    return false;
}

static void free_ghost(struct ghost *ghost)
{
    LIST_REMOVE(ghost, link);
    free(ghost->ledger);
    free(ghost);
}

static bool is_shortage(int error)
{
    return error == -ENOMEM || error == -EMFILE || error == -ENFILE || error == -ENOSPC;
}

static int keep_ghost(struct registry *registry, struct ghost *found)
{
    struct ghost *ghost = malloc(sizeof *ghost);
    if (!ghost)
        return daemon_out_of_memory();
    *ghost = *found;
    memcpy(ghost->name, found->ledger->head.name, sizeof ghost->name);
    memcpy(ghost->journal_file, found->ledger->head.journal_file, JOURNAL_FILE_SIZE);
    LIST_INSERT_HEAD(&registry->ghosts, ghost, link);
    found->ledger = NULL;
    return 0;
}

/* A shortage may pass, so it stops the daemon and costs no channel. So does one of another version
 * that may be in use, or new clients would meet in an empty twin. */
static void take_over_ledger(struct succession *succession, const char *file)
{
    struct registry *registry = succession->members->registry;
    struct ghost found = { .id = strtoull(file, NULL, 16) };
    if (succession->error)
        return;
    registry_note_id(registry, found.id);
    int r = ledger_read(registry->home, found.id, &found.ledger, &found.row_count);
    if (r == 0) {
        r = adopt_channel(succession->members, found.ledger, found.row_count);
        if (r < 0 && r != -EIDRM && r != -ESTALE)
            log_event(LOG_ERR, "restore-failed", found.ledger->head.name,
                      "cannot take over channel \"%s\": %s", found.ledger->head.name, error_text());
        if (r < 0 && r != -EIDRM && !is_shortage(r) && has_live_client(registry->home, &found))
            r = keep_ghost(registry, &found);
    }
    if (r == -EPROTO && home_has_clients(registry->home))
        r = succession->error = error_set(r, "%s; end the clients of this bus first", error_text());
    else if (r == -EPROTO)
        log_event(LOG_WARNING, "channel-dropped", NULL,
                  "%s; all that is not in its journal is dropped", error_text());
    if (is_shortage(r) || succession->error)
        succession->error = r;
    else if (r < 0)
        ledger_remove(registry->home, found.id);
    free(found.ledger);
}

static void remove_if_unowned(struct succession *succession, const char *object)
{
    const struct home *home = succession->members->registry->home;
    size_t length = strlen(home->shm_prefix);
    uint64_t id =
        strncmp(object, home->shm_prefix, length) == 0 ? strtoull(object + length, NULL, 16) : 0;
    if (id && !ledger_exists(home, id))
        shm_unlink(object);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void keep_file(void *file)
{
    (void)file;
}

static void claim(struct succession *succession, const char *file)
{
    if (!tsearch(file, &succession->claimed, compare_files))
        succession->error = daemon_out_of_memory();
}

static void restore_if_unclaimed(struct succession *succession, const char *file)
{
    if (journal_is_file_name(file) && !tfind(file, &succession->claimed, compare_files))
        restore_channel(succession->members->registry, file);
}

static int restore_unclaimed(struct succession *succession)
{
    const struct registry *registry = succession->members->registry;
    const struct ghost *ghost;
    LIST_FOREACH(ghost, &registry->ghosts, link)
        claim(succession, ghost->journal_file);
    for (const struct hosted *hosted = registry_after(registry, ""); hosted;
         hosted = registry_after(registry, hosted->channel.name))
        claim(succession, hosted->journal_file);
    int r = succession->error;
    if (r == 0)
        r = for_each_file(succession, AT_FDCWD, registry->store->path, restore_if_unclaimed);
    tdestroy(succession->claimed, keep_file);
    succession->claimed = NULL;
    return r;
}

static void remove_if_unfinished(struct succession *succession, const char *file)
{
    const char *suffix = strstr(file, JOURNAL_SUFFIX SEGMENT_TEMPORARY_SUFFIX);
    registry_note_id(succession->members->registry,
                     journal_is_file_name(file) ? strtoull(file, NULL, 16) % (UINT64_C(1) << 60)
                                                : 0);
    if (suffix && strcmp(suffix, JOURNAL_SUFFIX SEGMENT_TEMPORARY_SUFFIX) == 0)
        unlinkat(succession->members->registry->store->fd, file, 0);
}

int succession_take_over(struct succession *succession)
{
    const struct registry *registry = succession->members->registry;
    const struct store *store = registry->store;
    int r =
        store->fd < 0 ? 0 : for_each_file(succession, AT_FDCWD, store->path, remove_if_unfinished);
    if (r == 0)
        r = for_each_file(succession, registry->home->directory_fd, LEDGER_FOLDER,
                          take_over_ledger);
    if (r == 0)
        r = succession->error;

    if (r == 0)
        r = for_each_file(succession, AT_FDCWD, "/dev/shm", remove_if_unowned);
    if (r == 0 && store->fd >= 0)
        r = restore_unclaimed(succession);
    return r;
}

static void lay_ghost(struct registry *registry, struct ghost *ghost)
{
    if (ghost->ledger) {
        ledger_remove(registry->home, ghost->id);
        hosted_unlink(registry->home, &ghost->ledger->head.objects);
    }
    free_ghost(ghost);
}

static int revive(struct registry *registry, struct ghost *ghost)
{
    if (has_live_client(registry->home, ghost))
        return error_set(-ESTALE,
                         "the shared memory of channel \"%s\" was removed, and clients still "
                         "use it; it takes no new ones until they have gone",
                         ghost->name);
    struct ghost was = *ghost;
    lay_ghost(registry, ghost);
    return was.journal_file[0] && restore_channel(registry, was.journal_file) < 0 ? -ESTALE : 0;
}

int succession_check_ghosts(struct succession *succession, const char *name)
{
    struct registry *registry = succession->members->registry;
    struct ghost *ghost = registry_find_ghost(registry, name);
    return ghost ? revive(registry, ghost) : 0;
}

void succession_sweep_ghosts(struct succession *succession)
{
    struct registry *registry = succession->members->registry;
    for (struct ghost *next = LIST_FIRST(&registry->ghosts), *ghost; (ghost = next);) {
        next = LIST_NEXT(ghost, link);
        if (ghost->ledger)
            revive(registry, ghost);
    }
}

void succession_note_close(struct succession *succession, uid_t uid, uint64_t client,
                           uint64_t member, const char *name)
{
    struct ghost *ghost;
    LIST_FOREACH(ghost, &succession->members->registry->ghosts, link) {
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

int succession_delete_ghost(struct succession *succession, const char *name)
{
    struct registry *registry = succession->members->registry;
    struct ghost *ghost = registry_find_ghost(registry, name);
    if (!ghost)
        return -ENOENT;
    int r = ghost->journal_file[0] ? store_remove(registry->store, ghost->journal_file) : 0;
    lay_ghost(registry, ghost);
    return r;
}

struct departure {
    struct members *members;
    bool has_ended;
};

static void leave_channel(struct hosted *hosted, void *context)
{
    const struct departure *departure = context;
    bool has_clients = hosted_has_members(hosted), persists = hosted->journal_file[0];
    bool is_saved = recorder_stop(hosted, !has_clients);
    members_forget(departure->members, hosted);

    bool has_state =
        (hosted->named_count && !persists) || survey_last_expiry(hosted) > clock_ns(EXPIRY_CLOCK);
    if (has_clients || !is_saved || (has_state && !departure->has_ended)) {
        hosted_free(hosted);
    } else if (!departure->has_ended && hosted->is_static && !persists && !hosted->is_from_config &&
               ledger_write_head(hosted, LEDGER_DORMANT) == 0) {
        hosted_unlink(hosted->home, &hosted->objects);
        hosted_free(hosted);
    } else {
        hosted_discard(hosted);
    }
}

void succession_leave(struct succession *succession, bool has_ended)
{
    struct members *members = succession->members;
    members->round++;
    members_reap(members, NEVER);
    registry_close(members->registry, leave_channel, &(struct departure){ members, has_ended });
    for (struct member *member;
         (member = TAILQ_FIRST(&members->orphans));) { /* of deleted channels */
        struct hosted *hosted = member->hosted;
        members_forget(members, hosted);
        hosted_free(hosted);
    }
    for (struct ghost *next = LIST_FIRST(&members->registry->ghosts), *ghost; (ghost = next);) {
        next = LIST_NEXT(ghost, link);
        free_ghost(ghost);
    }
}

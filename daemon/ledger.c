#include "daemon/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/locks.h"
#include "shm/control.h"

_Static_assert(sizeof(struct ledger_row) == 512 && sizeof(struct ledger) <= 4096,
               "a write could tear");

struct path {
    char text[sizeof LEDGER_FOLDER + 20];
};

static struct path path_of(uint64_t id)
{
    struct path path;
    snprintf(path.text, sizeof path.text, LEDGER_FOLDER "/%" PRIx64, id);
    return path;
}

static int write_at(const struct hosted *hosted, const void *data, size_t size, size_t offset)
{
    int fd = openat(hosted->home->directory_fd, path_of(hosted->objects.id).text,
                    O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    errno = fd < 0 ? errno : ENOSPC; /* for a short write */
    int r = fd < 0 || pwrite(fd, data, size, (off_t)offset) != (ssize_t)size
                ? error_from_errno("the daemon cannot write in the bus folder %s: %m",
                                   hosted->home->directory)
                : 0;
    if (fd >= 0)
        close(fd);
    return r;
}

void ledger_describe(struct ledger_head *head, const struct hosted *hosted)
{
    memset(head, 0, sizeof *head);
    head->version = CONTROL_VERSION;
    head->is_static = hosted->is_static;
    head->is_from_config = hosted->is_from_config;
    head->objects = hosted->objects;
    head->settings = *hosted->settings;
    head->geometry = hosted->channel.geometry;
    memcpy(head->boot_id, hosted->home->boot_id, sizeof head->boot_id);
    memcpy(head->name, hosted->channel.name, sizeof head->name);
    memcpy(head->journal_file, hosted->journal_file, sizeof head->journal_file);
}

int ledger_write_head(const struct hosted *hosted, enum ledger_state state)
{
    struct ledger_head head;
    ledger_describe(&head, hosted);
    head.state = state;
    return write_at(hosted, &head, sizeof head, 0);
}

static size_t row_offset(uint32_t slot)
{
    return offsetof(struct ledger, rows) + slot * sizeof(struct ledger_row);
}

int ledger_write_member(const struct hosted *hosted, enum role role, uint32_t slot,
                        const struct ledger_member *member)
{
    return hosted->is_deleted
               ? 0
               : write_at(hosted, member, sizeof *member, row_offset(slot) + role * sizeof *member);
}

int ledger_write_subscription(const struct hosted *hosted, uint32_t slot,
                              const struct ledger_subscription *subscription)
{
    return hosted->is_deleted
               ? 0
               : write_at(hosted, subscription, sizeof *subscription,
                          row_offset(slot) + offsetof(struct ledger_row, subscription));
}

bool ledger_exists(const struct home *home, uint64_t id)
{
    return faccessat(home->directory_fd, path_of(id).text, F_OK, 0) == 0;
}

void ledger_remove(const struct home *home, uint64_t id)
{
    unlinkat(home->directory_fd, path_of(id).text, 0);
}

int ledger_read(const struct home *home, uint64_t id, struct ledger **out, uint32_t *row_count)
{
    struct stat status;
    struct ledger *ledger = NULL;
    int fd = openat(home->directory_fd, path_of(id).text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        *row_count = howmany(excess(status.st_size, row_offset(0)), sizeof(struct ledger_row));
        ledger = aligned_alloc(_Alignof(struct ledger), row_offset(*row_count));
    }
    int r =
        ledger ? 0 : error_from_errno("cannot read %s/%s: %m", home->directory, path_of(id).text);
    if (ledger) {
        memset(ledger, 0, row_offset(*row_count));
        ssize_t size = pread(fd, ledger, status.st_size, 0);
        if (ledger->head.version && ledger->head.version != CONTROL_VERSION)
            r = error_set(-EPROTO,
                          "%s/%s is a channel of protocol %u, and this daemon has protocol %u",
                          home->directory, path_of(id).text, ledger->head.version, CONTROL_VERSION);
        else if (size < (ssize_t)sizeof ledger->head ||
                 strncmp(ledger->head.boot_id, home->boot_id, BOOT_ID_SIZE) != 0)
            r = -EIDRM;
    }
    if (fd >= 0)
        close(fd);
    *out = ledger;
    return r;
}

bool ledger_has_live_client(const struct home *home, const struct ledger *ledger,
                            uint32_t row_count)
{
    for (uint32_t slot = 0; slot < row_count; slot++) {
        for (enum role role = 0; role < ROLES; role++) {
            const struct ledger_member *member = &ledger->rows[slot].members[role];
            if (member->id && lock_is_held(home->clients_fd, member->client))
                return true;
        }
    }
    return false;
}

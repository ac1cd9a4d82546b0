#include "daemon/patrol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/salvage.h"
#include "shm/bell.h"

static void visit(struct members *members, struct hosted *hosted)
{
    struct channel *channel = &hosted->channel;
    if (!hosted_is_sealed(hosted)) {
        salvage_replace(members, hosted);
        return;
    }
    int64_t now = clock_ns(EXPIRY_CLOCK);
    if (hosted->members[PRODUCER].count && load_relaxed(&channel->signals->room_by_expiry) <= now &&
        (load_relaxed(&channel->signals->room.polled) & ALL_LANES))
        bell_ring(channel, &channel->signals->room, ALL_LANES);
    if (hosted->keep_until && hosted->keep_until <= now)
        registry_review(members->registry, hosted);
}

static void visit_next_channel(struct patrol *patrol)
{
    struct hosted *hosted = registry_after(patrol->members->registry, patrol->last_channel);
    patrol->is_visiting_channels = hosted;
    const char *name = hosted ? hosted->channel.name : "";
    memcpy(patrol->last_channel, name, strlen(name) + 1);
    if (hosted)
        visit(patrol->members, hosted);
}

static bool is_dead(const struct home *home, const char *doorbell)
{
    struct sockaddr_un address = doorbell_address(home->directory, strtoull(doorbell, NULL, 16));
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool is_refused =
        connect(probe, (struct sockaddr *)&address, sizeof address) < 0 && errno == ECONNREFUSED;
    if (probe >= 0)
        close(probe);
    return is_refused;
}

static void sweep_next_doorbell(struct patrol *patrol)
{
    const struct dirent *entry = readdir(patrol->doorbells);
    int folder = dirfd(patrol->doorbells);
    struct stat status;
    if (!entry) {
        patrol_close(patrol);
    } else if (fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
               S_ISSOCK(status.st_mode) &&
               is_dead(patrol->members->registry->home, entry->d_name)) {
        /* A socket's file appears an instant before the socket answers. */
        if (llabs(time(NULL) - status.st_mtime) < 2)
            patrol->members->some_have_died = true;
        else
            unlinkat(folder, entry->d_name, 0);
    }
}

void patrol_start(struct patrol *patrol)
{
    patrol->is_visiting_channels = true;
    if (patrol->doorbells || !patrol->members->some_have_died)
        return;
    int fd = openat(patrol->members->registry->home->directory_fd, DOORBELL_FOLDER,
                    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && !(patrol->doorbells = fdopendir(fd)))
        close(fd);
    patrol->members->some_have_died = !patrol->doorbells;
}

bool patrol_continue(struct patrol *patrol, int64_t deadline)
{
    while (patrol->is_visiting_channels || patrol->doorbells) {
        if (clock_ns(CLOCK_MONOTONIC) >= deadline)
            return false;
        if (patrol->is_visiting_channels)
            visit_next_channel(patrol);
        else
            sweep_next_doorbell(patrol);
    }
    return true;
}

void patrol_close(struct patrol *patrol)
{
    if (patrol->doorbells)
        closedir(patrol->doorbells);
    patrol->doorbells = NULL;
}

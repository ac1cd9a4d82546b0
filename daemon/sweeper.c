#include "daemon/sweeper.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void sweeper_start(struct sweeper *sweeper)
{
    if (sweeper->folder || !sweeper->is_wanted ||
        (sweeper->probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) < 0)
        return;
    int fd = openat(sweeper->home->directory_fd, DOORBELL_FOLDER,
                    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && !(sweeper->folder = fdopendir(fd)))
        close(fd);
    if (sweeper->folder)
        sweeper->is_wanted = false;
    else
        close(sweeper->probe);
}

static bool is_refused(const struct sweeper *sweeper, const char *doorbell)
{
    struct sockaddr_un address =
        doorbell_address(sweeper->home->directory, strtoull(doorbell, NULL, 16));
    return connect(sweeper->probe, (struct sockaddr *)&address, sizeof address) < 0 &&
           errno == ECONNREFUSED;
}

static void remove_if_dead(struct sweeper *sweeper, const char *doorbell)
{
    int folder = dirfd(sweeper->folder);
    struct stat status;
    if (fstatat(folder, doorbell, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISSOCK(status.st_mode) ||
        !is_refused(sweeper, doorbell))
        return;
    /* A socket's file appears an instant before the socket answers. */
    if (llabs(time(NULL) - status.st_mtime) < 2)
        sweeper->is_wanted = true;
    else
        unlinkat(folder, doorbell, 0);
}

bool sweeper_continue(struct sweeper *sweeper, int64_t deadline)
{
    while (sweeper->folder && clock_ns(CLOCK_MONOTONIC) < deadline) {
        const struct dirent *entry = readdir(sweeper->folder);
        if (entry)
            remove_if_dead(sweeper, entry->d_name);
        else
            sweeper_stop(sweeper);
    }
    return !sweeper->folder;
}

void sweeper_stop(struct sweeper *sweeper)
{
    if (!sweeper->folder)
        return;
    closedir(sweeper->folder);
    close(sweeper->probe);
    sweeper->folder = NULL;
}

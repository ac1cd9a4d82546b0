#include "daemon/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "journal/folder.h"
#include "shm/error.h"

#define BALLAST_NAME "ballast"
#define BALLAST_SIZE (256 << 10)

static int lock_folder(struct store *store)
{
    int fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("cannot open the state folder %s: %m", store->path);
    if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        int r = errno == EWOULDBLOCK
                    ? error_set(-EBUSY, "another bus keeps its state in %s", store->path)
                    : error_from_errno("cannot lock the state folder %s: %m", store->path);
        close(fd);
        return r;
    }
    store->fd = fd;
    return 0;
}

int store_open(struct store *store, const char *chosen, const char *bus_directory,
               bool may_use_ring)
{
    store->may_use_ring = may_use_ring;
    int r = journal_folder(chosen, bus_directory, store->path);
    if (r < 0)
        return r;
    if (store->path[0] != '/') { /* a daemon in the background leaves its working folder */
        char relative[PATH_MAX], here[PATH_MAX];
        memcpy(relative, store->path, sizeof relative);
        if (!getcwd(here, sizeof here) ||
            snprintf(store->path, PATH_MAX, "%s/%s", here, relative) >= PATH_MAX)
            return error_set(-ENAMETOOLONG, "cannot find where the state folder %s is", relative);
    }
    return access(store->path, F_OK) < 0 ? 0 : lock_folder(store);
}

/* A new folder is on disk only once its parent is synced. */
static int make_folder(const char *path)
{
    if (access(path, F_OK) == 0)
        return 0;
    char parent[PATH_MAX + 4];
    snprintf(parent, sizeof parent, "%s/..", path);
    int fd = mkdir(path, 0700) < 0 && errno != EEXIST
                 ? -1
                 : open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int r =
        fd < 0 || fsync(fd) < 0 ? error_from_errno("cannot make the state folder %s: %m", path) : 0;
    if (fd >= 0)
        close(fd);
    return r;
}

int store_create(struct store *store)
{
    if (store->fd >= 0)
        return 0;
    char path[PATH_MAX];
    int r = 0;
    for (const char *end = store->path; r == 0 && *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(path, sizeof path, "%.*s", (int)(end - store->path), store->path);
        r = make_folder(path);
    }
    return r < 0 ? r : lock_folder(store);
}

void store_close(struct store *store)
{
    if (store->fd >= 0)
        close(store->fd);
    store->fd = -1;
}

int store_remove(const struct store *store, const char *file)
{
    if (file[0] && store->fd >= 0 &&
        ((unlinkat(store->fd, file, 0) < 0 && errno != ENOENT) || fsync(store->fd) < 0))
        return error_from_errno("cannot remove %s/%s: %m", store->path, file);
    return 0;
}

uint64_t store_free_space(const struct store *store)
{
    struct statvfs volume;
    return fstatvfs(store->fd, &volume) < 0 ? UINT64_MAX
                                            : (uint64_t)volume.f_bavail * volume.f_frsize;
}

void store_keep_ballast(const struct store *store)
{
    int fd = openat(store->fd, BALLAST_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (posix_fallocate(fd, 0, BALLAST_SIZE) != 0)
        store_drop_ballast(store);
    close(fd);
}

void store_drop_ballast(const struct store *store)
{
    unlinkat(store->fd, BALLAST_NAME, 0);
}

#include "daemon/objects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct path {
    char text[sizeof SHM_FOLDER + SHM_PREFIX_SIZE + 48];
};

static struct path path_of(const struct home *home, const struct objects *objects,
                           enum object object)
{
    struct path path;
    snprintf(path.text, sizeof path.text, SHM_FOLDER "/%s%" PRIx64 "-%" PRIx64 ".%s",
             home->shm_prefix, objects->id, objects->secrets[object],
             object == MESSAGES ? "messages" : "cursors");
    return path;
}

static const char *shm_name(const struct path *path)
{
    return path->text + strlen(SHM_FOLDER);
}

int objects_create(const struct home *home, const struct objects *objects, enum object object)
{
    struct path path = path_of(home, objects, object);
    int fd = shm_open(shm_name(&path), O_RDWR | O_CREAT | O_EXCL, 0600);
    return fd < 0 ? error_from_errno("the daemon cannot open %s: %m", path.text) : fd;
}

int objects_open(const struct home *home, const struct objects *objects, enum object object,
                 int access)
{
    struct path path = path_of(home, objects, object);
    struct stat status;
    int fd = shm_open(shm_name(&path), access | O_NONBLOCK, 0);
    if (fd < 0 && errno != ENOENT)
        return error_from_errno("the daemon cannot open %s: %m", path.text);
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid())
        return fd;
    if (fd >= 0) /* another user has put something in its place */
        close(fd);
    return error_set(-ESTALE, "%s was removed", path.text);
}

bool objects_is_shorter(const struct home *home, const struct objects *objects, enum object object,
                        uint64_t size)
{
    struct stat status;
    return lstat(path_of(home, objects, object).text, &status) == 0 &&
           (uint64_t)status.st_size < size && status.st_uid == geteuid();
}

void objects_unlink(const struct home *home, const struct objects *objects)
{
    struct path messages = path_of(home, objects, MESSAGES),
                cursors = path_of(home, objects, CURSORS);
    shm_unlink(shm_name(&messages));
    STOP_POINT(channel_half_unlinked);
    shm_unlink(shm_name(&cursors));
}

uint64_t objects_id_of(const struct home *home, const char *file)
{
    size_t length = strlen(home->shm_prefix);
    return strncmp(file, home->shm_prefix, length) == 0 ? strtoull(file + length, NULL, 16) : 0;
}

#include "perf/folders.h"

#include <err.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "perf/memory.h"

const char *folders_disk(void)
{
    const char *candidates[] = { getenv("TMPDIR"), "/var/tmp" };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        struct statfs system;
        /* A relative path would not work in the link. */
        if (candidates[i] && candidates[i][0] == '/' && statfs(candidates[i], &system) == 0 &&
            system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC)
            return candidates[i];
    }
    return NULL;
}

static char *make_private(const char *parent)
{
    char *path = format("%s/lanebus-perf-XXXXXX", parent);
    if (mkdtemp(path))
        return path;
    warn("cannot make a folder in %s", parent);
    free(path);
    return NULL;
}

static bool add_disk(const char *directory)
{
    char *disk = make_private(folders_disk()), *link = format("%s/" DISK_LINK, directory);
    bool added = disk && symlink(disk, link) == 0;
    if (disk && !added) {
        warn("cannot make %s", link);
        rmdir(disk);
    }
    free(link);
    free(disk);
    return added;
}

char *folders_make(bool with_disk)
{
    char *directory = make_private("/dev/shm");
    if (!directory || !with_disk || add_disk(directory))
        return directory;
    folders_remove(directory);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    if (remove(path) < 0)
        warn("cannot remove %s", path);
    return 0;
}

static void remove_tree(char *path)
{
    if (path)
        nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(path);
}

void folders_remove(char *directory)
{
    char *link = format("%s/" DISK_LINK, directory);
    remove_tree(realpath(link, NULL));
    remove_tree(directory);
    free(link);
}

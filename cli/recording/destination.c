#include "cli/recording/destination.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"
#include "shm/error.h"

static int fail(const struct destination *destination)
{
    report("cannot write %s: %s", destination->name, strerror(errno));
    return EXIT_FAILURE;
}

static int open_file(struct destination *destination, bool may_replace)
{
    const char *path = destination->name;
    destination->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    destination->is_new = destination->fd >= 0;
    if (destination->is_new)
        return EXIT_SUCCESS;
    if (errno == EEXIST)
        destination->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (destination->fd < 0 || fstat(destination->fd, &status) < 0)
        return fail(destination);
    destination->is_replaced = S_ISREG(status.st_mode);
    if (may_replace || S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))
        return EXIT_SUCCESS;
    report("%s exists; --force replaces it", path);
    return EXIT_FAILURE;
}

int destination_open(struct destination *destination, const char *path, bool may_replace)
{
    bool is_stdout = strcmp(path, "-") == 0;
    *destination = (struct destination){ STDOUT_FILENO, is_stdout ? "standard output" : path };
    int status = is_stdout ? EXIT_SUCCESS : open_file(destination, may_replace);
    if (status != EXIT_SUCCESS || !isatty(destination->fd))
        return status;
    report("%s is a terminal, and a recording is binary", destination->name);
    return EXIT_FAILURE;
}

int destination_clear(const struct destination *destination)
{
    return destination->is_replaced && ftruncate(destination->fd, 0) < 0 ? fail(destination)
                                                                         : EXIT_SUCCESS;
}

void destination_abandon(const struct destination *destination)
{
    if (destination->is_new)
        unlink(destination->name);
}

static int sync_folder_of(const char *path)
{
    int fd = open(dirname(strdupa(path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int r = fd < 0 || fsync(fd) < 0 ? negative_errno() : 0;
    if (fd >= 0)
        close(fd);
    return r;
}

int destination_sync(struct destination *destination)
{
    if (fdatasync(destination->fd) < 0 && errno != EINVAL)
        return negative_errno();
    if (!destination->is_new || destination->is_name_synced)
        return 0;
    destination->is_name_synced = true;
    return sync_folder_of(destination->name);
}

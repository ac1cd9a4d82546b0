#include "shm/bus_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "shm/doorbell.h"

const char *environment_value(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && value[0] ? value : NULL;
}

void bus_folder_implicit(char directory[PATH_MAX])
{
    const char *runtime = environment_value("XDG_RUNTIME_DIR");
    if (runtime)
        snprintf(directory, PATH_MAX, "%s/lanebus", runtime);
    else
        snprintf(directory, PATH_MAX, "/tmp/lanebus-%u", geteuid());
}

int bus_folder_find(const char *chosen, char directory[PATH_MAX], bool *is_implicit)
{
    const char *named = chosen ? chosen : environment_value("LANEBUS_DIR");
    *is_implicit = !named;
    if (named)
        snprintf(directory, PATH_MAX, "%s", named);
    else
        bus_folder_implicit(directory);

    size_t length = strlen(named ? named : directory);
    size_t longest = sizeof((struct sockaddr_un){ 0 }).sun_path - 1 - DOORBELL_PATH_EXTRA;
    if (length == 0)
        return error_set(-EINVAL, "the path of the bus folder is empty");
    if (length > longest)
        return error_set(-ENAMETOOLONG,
                         "the bus folder \"%.200s\" has a path of %zu bytes; its sockets allow %zu",
                         directory, length, longest);
    return 0;
}

int bus_folder_check_private(const char *directory)
{
    struct stat status;
    if (lstat(directory, &status) < 0)
        return error_from_errno("cannot examine the bus folder %s: %m", directory);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077))
        return error_set(-EPERM,
                         "the bus folder %s has owner %u and mode %o; it must be a folder of user "
                         "%u with mode 700",
                         directory, status.st_uid, status.st_mode & 0777, geteuid());
    return 0;
}

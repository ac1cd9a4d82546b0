#include "journal/folder.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "journal/format.h"
#include "shm/bus_folder.h"
#include "shm/control.h"

/* The default bus keeps its name whether or not a session has XDG_RUNTIME_DIR, and however its
 * folder is named to the daemon. */
static int name_bus(const char *bus_directory, char name[32])
{
    char named[PATH_MAX], usual[PATH_MAX], resolved[PATH_MAX];
    bool is_implicit;
    int r = bus_folder_find(bus_directory, named, &is_implicit);
    if (r < 0)
        return r;
    const char *path = realpath(named, resolved) ? resolved : named;
    bus_folder_implicit(usual);
    if (is_implicit || strcmp(path, usual) == 0)
        snprintf(name, 32, "default");
    else
        snprintf(name, 32, "bus-%016" PRIx64, (uint64_t)XXH3_64bits(path, strlen(path)));
    return 0;
}

int journal_folder(const char *chosen, const char *bus_directory, char folder[PATH_MAX])
{
    const char *named = chosen ? chosen : environment_value("LANEBUS_STATE_DIR");
    const char *state = environment_value("XDG_STATE_HOME"), *home = environment_value("HOME");
    const struct passwd *user = named || state || home ? NULL : getpwuid(geteuid());
    char bus[32];
    int r = name_bus(bus_directory, bus);
    if (r < 0)
        return r;
    int length = named   ? snprintf(folder, PATH_MAX, "%s", named)
                 : state ? snprintf(folder, PATH_MAX, "%s/lanebus/%s", state, bus)
                         : snprintf(folder, PATH_MAX, "%s/.local/state/lanebus/%s",
                                    home   ? home
                                    : user ? user->pw_dir
                                           : "",
                                    bus);
    if (length == 0 || length >= PATH_MAX)
        return error_set(-EINVAL, "the path of the state folder has %d bytes; it must have 1 to %d",
                         length, PATH_MAX - 1);
    return 0;
}

bool journal_is_file_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && dot > name && strcmp(dot, JOURNAL_SUFFIX) == 0;
}

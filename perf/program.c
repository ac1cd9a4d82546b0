#include "perf/program.h"

#include <string.h>
#include <unistd.h>

const char *program_find(const char *name, char path[PATH_MAX])
{
    size_t name_size = strlen(name) + 1;
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - name_size);
    char *slash = size > 0 ? memrchr(path, '/', (size_t)size) : NULL;
    if (!slash)
        return name;
    memcpy(slash + 1, name, name_size);
    return access(path, X_OK) == 0 ? path : name;
}

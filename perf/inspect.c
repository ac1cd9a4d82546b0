#include "perf/inspect.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/memory.h"

bool inspect_is_asleep(pid_t pid)
{
    char head[64] = ""; /* "PID (NAME) STATE ..." */
    char *path = format("/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head - 1) < 0)
        err(EXIT_FAILURE, "cannot read %s", path);
    close(fd);
    free(path);
    return strstr(head, ") S ") != NULL;
}

int64_t inspect_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        errx(EXIT_FAILURE, "cannot read the CPU time of process %d", pid);
    return used.tv_sec * SECOND + used.tv_nsec;
}

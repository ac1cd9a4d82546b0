#include "perf/inspect.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perf/clock.h"
#include "perf/memory.h"

/* `text` is all zeros, and keeps one at its end. */
static void read_head(pid_t pid, const char *file, char *text, size_t size)
{
    char *path = format("/proc/%d/%s", pid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, size - 1) < 0)
        err(EXIT_FAILURE, "cannot read %s", path);
    close(fd);
    free(path);
}

bool inspect_is_asleep(pid_t pid)
{
    char head[64] = ""; /* "PID (NAME) STATE ..." */
    read_head(pid, "stat", head, sizeof head);
    return strstr(head, ") S ") != NULL;
}

/* From the page tables: the counters behind "status" lag by hundreds of KiB. */
static int64_t memory_of(pid_t pid, const char *field)
{
    char text[2048] = "";
    read_head(pid, "smaps_rollup", text, sizeof text);
    const char *line = strstr(text, field);
    if (!line)
        errx(EXIT_FAILURE, "cannot read the memory of process %d", pid);
    return strtoll(line + strlen(field), NULL, 10) * 1024;
}

int64_t inspect_resident_memory(pid_t pid)
{
    return memory_of(pid, "Rss:");
}

int64_t inspect_private_memory(pid_t pid)
{
    return memory_of(pid, "Anonymous:");
}

int64_t inspect_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        errx(EXIT_FAILURE, "cannot read the CPU time of process %d", pid);
    return used.tv_sec * SECOND + used.tv_nsec;
}

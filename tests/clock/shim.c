#include "tests/clock/shim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic int64_t *shift;

_Atomic int64_t *clock_follow(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;
    void *memory = ftruncate(fd, sizeof(*shift)) < 0
                       ? MAP_FAILED
                       : mmap(NULL, sizeof(*shift), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (shift)
        munmap(shift, sizeof(*shift));
    shift = memory == MAP_FAILED ? NULL : memory;
    return shift;
}

__attribute__((constructor)) static void follow_the_named_file(void)
{
    const char *path = getenv(CLOCK_SHIFT_VARIABLE);
    if (path && !clock_follow(path))
        abort();
}

/* The C library gives their parameters reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && shift && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        now->tv_sec += *shift;
    return result;
}

time_t time(time_t *out)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (out)
        *out = now.tv_sec;
    return now.tv_sec;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

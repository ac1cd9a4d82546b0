/* Preloaded into a daemon: lists its calls on the state folder in a trace, and fails those that the
 * test asks it to. It sees large writes only under --io epoll, and no ftruncate(). */
#include "tests/disk/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static struct trace *trace;

/* Held across each call, so that the trace has the order in which they took effect. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void map_trace(void)
{
    const char *path = getenv(TRACE_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    trace = mmap(NULL, sizeof(*trace), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (trace == MAP_FAILED)
        abort();
    close(fd);
}

/* Whether it is the state folder or a file in it. */
static bool is_watched(int fd)
{
    char link[32], path[PATH_MAX] = "";
    size_t length = strlen(trace->folder);
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof(path) - 1) > 0 &&
           strncmp(path, trace->folder, length) == 0 && (!path[length] || path[length] == '/');
}

static struct stat status_of(int fd, const char *name)
{
    struct stat status = { 0 };
    fstatat(fd, name, &status, AT_EMPTY_PATH);
    return status;
}

/* Returns whether the call may go ahead. finish() follows either way. */
static bool begin(enum call_kind kind)
{
    pthread_mutex_lock(&lock);
    errno = trace->faults[kind];
    return errno == 0;
}

static int finish(long result, struct call call, const void *data)
{
    call.error = result < 0 ? errno : 0;
    trace_append(trace, call, data);
    pthread_mutex_unlock(&lock);
    errno = call.error;
    return (int)result;
}

static struct call naming(enum call_kind kind, uint64_t inode, const char *added,
                          const char *removed)
{
    struct call call = { .kind = kind, .inode = inode };
    snprintf(call.added, sizeof(call.added), "%s", added);
    snprintf(call.removed, sizeof(call.removed), "%s", removed);
    return call;
}

static int sync_with(long number, int fd)
{
    if (!is_watched(fd))
        return (int)syscall(number, fd);
    struct stat status = status_of(fd, "");
    struct call call = { .kind = S_ISDIR(status.st_mode) ? CALL_FOLDER_SYNC : CALL_SYNC,
                         .inode = status.st_ino };
    return finish(begin(call.kind) ? syscall(number, fd) : -1, call, NULL);
}

/* The C library's headers give the parameters reserved names.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int openat(int folder, const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, int) : 0;
    va_end(arguments);
    if (!(flags & O_CREAT) || !is_watched(folder))
        return (int)syscall(SYS_openat, folder, name, flags, mode);
    int fd = begin(CALL_CREATE) ? (int)syscall(SYS_openat, folder, name, flags, mode) : -1;
    return finish(fd, naming(CALL_CREATE, fd < 0 ? 0 : status_of(fd, "").st_ino, name, ""), NULL);
}

/* It writes only the first part, as a short write may. */
ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    if (count < 1 || !is_watched(fd))
        return syscall(SYS_pwritev, fd, parts, count, offset, 0);
    struct call call = { .kind = CALL_WRITE, .inode = status_of(fd, "").st_ino, .offset = offset };
    long size = begin(CALL_WRITE) ? syscall(SYS_pwritev, fd, parts, 1, offset, 0) : -1;
    call.size = size < 0 ? 0 : size;
    return finish(size, call, parts->iov_base);
}

int fdatasync(int fd)
{
    return sync_with(SYS_fdatasync, fd);
}

int fsync(int fd)
{
    return sync_with(SYS_fsync, fd);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    if (!is_watched(to_folder))
        return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
    struct call call = naming(CALL_RENAME, status_of(from_folder, from).st_ino, to, from);
    long r = begin(call.kind) ? syscall(SYS_renameat2, from_folder, from, to_folder, to, 0) : -1;
    return finish(r, call, NULL);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (!is_watched(to_folder))
        return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
    struct call call = naming(CALL_LINK, status_of(from_folder, from).st_ino, to, "");
    long r = begin(call.kind) ? syscall(SYS_linkat, from_folder, from, to_folder, to, flags) : -1;
    return finish(r, call, NULL);
}

int unlinkat(int folder, const char *name, int flags)
{
    if (!is_watched(folder))
        return (int)syscall(SYS_unlinkat, folder, name, flags);
    struct call call = naming(CALL_UNLINK, 0, "", name);
    return finish(begin(call.kind) ? syscall(SYS_unlinkat, folder, name, flags) : -1, call, NULL);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

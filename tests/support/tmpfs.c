#include "tests/support/tmpfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

enum { NO_NAMESPACE = 77 };

static bool write_id_map(const char *path, unsigned id)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%u %u 1", id, id) > 0 && close(fd) == 0;
}

static bool mount_private_shm(void)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    if (unshare(CLONE_NEWNS) < 0) {
        int fd;
        if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
            (fd = open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC)) < 0)
            return false;
        if (dprintf(fd, "deny") < 0 || close(fd) < 0 || !write_id_map("/proc/self/uid_map", uid) ||
            !write_id_map("/proc/self/gid_map", gid))
            return false;
    }
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=64m") == 0;
}

struct trial {
    struct fixture *fixture;
    void (*body)(struct fixture *fixture);
};

static void run_trial(void *argument)
{
    const struct trial *trial = argument;
    if (!mount_private_shm())
        _exit(NO_NAMESPACE);
    fixture_start_daemon(trial->fixture);
    trial->body(trial->fixture);
    fixture_end_bus(trial->fixture);
    assert_int_equal(fixture_shm_objects(trial->fixture), 0);
}

void run_on_a_small_tmpfs(struct fixture *fixture, void (*body)(struct fixture *fixture))
{
    int status = child_wait(child_fork(run_trial, &(struct trial){ fixture, body }));
    if (status == NO_NAMESPACE)
        skip(); /* this host lets the test mount nothing of its own */
    assert_int_equal(status, 0);
}

int fill_tmpfs(void)
{
    static const char zeros[64 << 10];
    int fd = open("/dev/shm", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    assert_system(fd);
    while (write(fd, zeros, sizeof(zeros)) > 0)
        continue;
    assert_int_equal(errno, ENOSPC);
    return fd;
}

#include "tests/support/tmpfs.h"

#include "tests/support/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

static void mount_a_small_tmpfs(void)
{
    enter_namespaces(0);
    assert_system(mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=64m"));
}

void run_on_a_small_tmpfs(struct fixture *fixture, void (*body)(struct fixture *fixture))
{
    require_namespaces(0);
    fixture_run_confined(fixture, mount_a_small_tmpfs, body);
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

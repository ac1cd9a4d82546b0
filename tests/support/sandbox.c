#include "tests/support/sandbox.h"

#include "tests/support/check.h"
#include "tests/support/child.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_CALLS = 8 };

static bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

static bool keep_id(const char *map, unsigned id)
{
    char line[32];
    snprintf(line, sizeof(line), "%u %u 1", id, id);
    return write_file(map, line);
}

static bool unshare_as_a_user(int kinds)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    return unshare(CLONE_NEWUSER | kinds) == 0 && write_file("/proc/self/setgroups", "deny") &&
           keep_id("/proc/self/uid_map", uid) && keep_id("/proc/self/gid_map", gid);
}

static bool try_namespaces(int kinds)
{
    return (unshare(CLONE_NEWNS | kinds) == 0 || unshare_as_a_user(CLONE_NEWNS | kinds)) &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static void exit_with_the_refusal(void *kinds)
{
    _exit(try_namespaces(*(int *)kinds) ? 0 : errno);
}

void require_namespaces(int kinds)
{
    int refusal = child_wait(child_fork(exit_with_the_refusal, &kinds));
    if (refusal) {
        print_message("this host allows no namespaces, not even a user's: %s\n", strerror(refusal));
        skip();
    }
}

void enter_namespaces(int kinds)
{
    check(try_namespaces(kinds), "cannot enter new namespaces: %s", strerror(errno));
}

void filter_system_calls(const int *calls, size_t count, uint32_t listed, uint32_t others)
{
    struct sock_filter steps[MOST_CALLS + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    assert_true(count <= MOST_CALLS);
    for (size_t i = 0; i < count; i++)
        steps[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    steps[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
    steps[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
    struct sock_fprog program = { count + 3, steps };
    assert_system(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    assert_system(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

#include "lanebusd/background.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void wait_for_child(pid_t child, int pipe_fd)
{
    char ready;
    int status;
    if (TEMP_FAILURE_RETRY(read(pipe_fd, &ready, 1)) == 1)
        _exit(EXIT_SUCCESS);
    _exit(waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                   : EXIT_FAILURE);
}

int background_fork(void)
{
    /* A pipe inherited from a shell would keep its reader waiting while the daemon runs. */
    closefrom(STDERR_FILENO + 1);
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        return -1;
    close(ends[child == 0 ? 0 : 1]);
    if (child > 0)
        wait_for_child(child, ends[0]);
    setsid();
    return ends[1];
}

int background_ready(int pipe_fd, const char *directory)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", directory);
    int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (nothing < 0 || log < 0 || (directory[0] == '/' && chdir("/") < 0) ||
        dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0 || write(pipe_fd, "", 1) < 0)
        return -1;
    close(nothing);
    close(log);
    close(pipe_fd);
    return 0;
}

#include "perf/service.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/memory.h"
#include "perf/process.h"

#define LOG_HEAD_SIZE 4096

static int open_log(const char *directory, int flags)
{
    char *path = format("%s/service.log", directory);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

/* A log that does not exist reads as empty. */
static void read_log_head(const char *directory, char head[LOG_HEAD_SIZE])
{
    ssize_t length = 0;
    int fd = open_log(directory, O_RDONLY);
    if (fd >= 0) {
        length = read(fd, head, LOG_HEAD_SIZE - 1);
        close(fd);
    }
    head[length > 0 ? length : 0] = '\0';
}

/* Returns only if that fails. */
static void execute(const char *directory, char *const arguments[], char *const settings[])
{
    int log = open_log(directory, O_WRONLY | O_CREAT | O_APPEND);
    if (log < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0) {
        warn("cannot make a log in %s", directory);
        return;
    }
    for (; *settings; settings++)
        putenv(*settings);
    execvp(arguments[0], arguments);
    warn("cannot run %s", arguments[0]);
}

pid_t service_start(const char *directory, char *const arguments[], char *const settings[])
{
    int failure[2]; /* an exec closes it with nothing written */
    if (pipe2(failure, O_CLOEXEC) < 0) {
        warn("cannot make a pipe");
        return -1;
    }
    /* SIGTERM, because a daemon may have shared memory to remove. */
    pid_t pid = process_fork(SIGTERM);
    if (pid == 0) {
        execute(directory, arguments, settings);
        fflush(stderr);
        (void)!write(failure[1], "", 1);
        _exit(EXIT_FAILURE);
    }
    close(failure[1]);
    bool failed = read(failure[0], &(char){ 0 }, 1) > 0;
    close(failure[0]);
    if (failed)
        waitpid(pid, NULL, 0);
    return failed ? -1 : pid;
}

bool service_log_contains(const char *directory, const char *text)
{
    char head[LOG_HEAD_SIZE];
    read_log_head(directory, head);
    return strstr(head, text) != NULL;
}

void service_show_log(const char *directory)
{
    char head[LOG_HEAD_SIZE];
    read_log_head(directory, head);
    fputs(head, stderr);
}

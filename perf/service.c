#include "perf/service.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

pid_t service_start(const char *directory, char *const arguments[], char *const settings[])
{
    /* SIGTERM, because a daemon may have shared memory to remove. */
    pid_t pid = process_fork(SIGTERM);
    if (pid != 0)
        return pid;

    int log = open_log(directory, O_WRONLY | O_CREAT | O_APPEND);
    if (log < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
        err(EXIT_FAILURE, "cannot make a log in %s", directory);
    for (; *settings; settings++)
        putenv(*settings);
    execvp(arguments[0], arguments);
    err(EXIT_FAILURE, "cannot run %s", arguments[0]);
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

#include "perf/commands/command.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/cpus.h"
#include "perf/memory.h"
#include "perf/process.h"
#include "perf/program.h"

static _Noreturn void execute(const char *directory, const char *script)
{
    char path[PATH_MAX];
    cpus_unpin();
    if (setenv("LANEBUS_DIR", directory, true) == 0 &&
        setenv("LANEBUS", program_find("lanebus", path), true) == 0)
        execl("/bin/sh", "sh", "-c", format("exec %s", script), NULL);
    err(EXIT_FAILURE, "cannot run %s", script);
}

struct command command_start(const char *directory, enum command_pipe pipe, const char *script, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, script);
    int length = vasprintf(&text, script, arguments);
    va_end(arguments);

    int ends[2] = { -1, -1 }; /* indexed as standard input and output are */
    int theirs = pipe == COMMAND_WE_WRITE ? STDIN_FILENO : STDOUT_FILENO;
    if (length < 0 || (pipe != COMMAND_ALONE && pipe2(ends, O_CLOEXEC) < 0))
        err(EXIT_FAILURE, "cannot prepare %s", script);
    pid_t pid = process_fork(SIGKILL);
    if (pid < 0 || (pid == 0 && pipe != COMMAND_ALONE && dup2(ends[theirs], theirs) < 0))
        err(EXIT_FAILURE, "cannot start %s", text);
    if (pid == 0)
        execute(directory, text);
    if (pipe != COMMAND_ALONE)
        close(ends[theirs]);
    free(text);
    return (struct command){ pid, ends[!theirs] };
}

void command_finish(struct command *command)
{
    int status;
    if (command->fd >= 0)
        close(command->fd);
    if (waitpid(command->pid, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "a command has failed");
    *command = (struct command){ .fd = -1 };
}

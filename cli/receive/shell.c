#include "cli/receive/shell.h"

#include <errno.h>
#include <paths.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/receive/environment.h"
#include "cli/receive/message_json.h"
#include "cli/report.h"

static bool write_input(FILE *input, const struct lanebus_message *message, bool json)
{
    if (!json)
        return fwrite(message->data, 1, message->size, input) == message->size;
    return message_json_write(input, message) && !ferror(input);
}

static int spawn(const char *text, int input, int output, char **environment, pid_t *pid)
{
    posix_spawn_file_actions_t streams;
    int error = posix_spawn_file_actions_init(&streams);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    if (error == 0)
        error = posix_spawn(pid, _PATH_BSHELL, &streams, NULL,
                            (char *[]){ "sh", "-c", "--", (char *)text, NULL }, environment);
    posix_spawn_file_actions_destroy(&streams);
    return error;
}

int shell_start(const struct shell_command *command, const struct lanebus_message *message,
                int output, pid_t *pid)
{
    /* A file, not a pipe: a command that does not read it can neither block us nor break it. */
    int fd = memfd_create("message", MFD_CLOEXEC);
    if (fd < 0)
        return errno;
    FILE *input = fdopen(fd, "w");
    if (!input) {
        close(fd);
        return ENOMEM;
    }

    char **environment = environment_for(command->channel, message);
    bool ready = environment && write_input(input, message, command->json) && fflush(input) == 0 &&
                 lseek(fd, 0, SEEK_SET) == 0;
    int error = ready ? spawn(command->text, fd, output, environment, pid) : errno;
    free(environment);
    fclose(input);
    return error;
}

bool shell_succeeds(pid_t pid)
{
    int ending = 0;
    if (waitpid(pid, &ending, 0) < 0)
        report("cannot wait for the command: %s", strerror(errno));
    else if (WIFSIGNALED(ending))
        report("the command was ended by signal %d", WTERMSIG(ending));
    else if (WEXITSTATUS(ending) != 0)
        report("the command exited with status %d", WEXITSTATUS(ending));
    else
        return true;
    return false;
}

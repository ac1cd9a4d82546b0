/* perf/commands/command.h: runs a program from a player, which ends if that fails. */
#pragma once

#include <sys/types.h>

struct command {
    pid_t pid;
    int fd; /* our end of its pipe, or -1 */
};

enum command_pipe { COMMAND_ALONE, COMMAND_WE_WRITE, COMMAND_WE_READ };

/* A `script` is one command for sh. It finds the run's directory in $LANEBUS_DIR, and the command
 * line of this build in $LANEBUS. It may use any CPU. */
__attribute__((format(printf, 3, 4))) struct command
command_start(const char *directory, enum command_pipe pipe, const char *script, ...);

/* Closes the pipe, and waits for an exit with status 0. */
void command_finish(struct command *command);

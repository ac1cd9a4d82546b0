/* Runs a command through `sh -c` for one message, no part of which enters the command's text. */
#pragma once

#include <lanebus.h>
#include <sys/types.h>

struct shell_command {
    const char *text;
    const char *channel;
    bool json; /* its input is the message as `sub --json` prints it, not the bare payload */
};

/* Starts it with the message on its stdin and `output` as its stdout. Returns 0 or an errno. */
int shell_start(const struct shell_command *command, const struct lanebus_message *message,
                int output, pid_t *pid);

/* Waits for its end, and returns whether its status was 0. Reports any other. */
bool shell_succeeds(pid_t pid);

/* `sub --exec`: settles each message by the outcome of a command. */
#pragma once

#include "cli/receive/receiver.h"
#include "cli/receive/shell.h"

/* With an unbound `replier`, the command's output answers the messages that have a reply-to. */
void sub_exec(struct receiver *receiver, const struct shell_command *command,
              struct lanebus_producer *replier);

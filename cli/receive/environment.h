/* Puts a message's facts into LANEBUS_* environment variables, for a command to read. */
#pragma once

#include <lanebus.h>

/* Ours, with those variables replaced. Release it with one free(). NULL if out of memory. */
char **environment_for(const char *channel, const struct lanebus_message *message);

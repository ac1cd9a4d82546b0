/* Describes a message in JSON, without losing a byte or a digit. */
#pragma once

#include <lanebus.h>
#include <stdio.h>

#define MESSAGE_JSON_HELP "with its priority, time, sender, deliveries and properties"

/* Each writes one object and a newline. It reports properties that cannot be read, and leaves them
 * out. Returns false if out of memory; a failed write shows in ferror(). */
bool message_json_write(FILE *stream, const struct lanebus_message *message);
bool message_json_write_recorded(FILE *stream, const struct lanebus_message *message,
                                 const char *channel, int64_t moment_ns);

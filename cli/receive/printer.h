/* Writes messages to standard output, in the form that --json or --framing asks for. */
#pragma once

#include "cli/arguments.h"

/* Comes before any output. */
void printer_prepare(void);

/* Does not flush. Returns an exit status. */
int printer_print(const struct arguments *arguments, const struct lanebus_message *messages,
                  size_t count);

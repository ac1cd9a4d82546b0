/* Writes to stdout: escaped for a terminal, byte for byte for anything else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool output_is_terminal(void);

/* Whether it is a pipe or a socket whose reader has gone. */
bool output_is_abandoned(void);

/* Writes a payload or a name. */
void output_bytes(const void *data, size_t size);

/* Writes a name and ends the line. */
void output_line(const char *text);

/* Escapes it even for a pipe: for a report, whose lines a file's name must not break. */
void output_escaped(const char *text);

/* Returns an exit status: a failure, reported, if this or any earlier write went wrong. */
int output_flush(void);

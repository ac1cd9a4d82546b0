/* Makes untrusted bytes safe to show on a terminal. Relies on a UTF-8 LC_CTYPE. */
#pragma once

#include <stdio.h>

/* Writes printable characters as they are, and all other bytes as \n, \r, \t or \xNN.
 * A backslash stays single, so text that is escaped twice does not change. */
void escape_write(FILE *stream, const char *text, size_t size);

/* Opens a stream that passes its lines on to `target`, escaped. NULL if out of memory. */
FILE *escape_open(FILE *target);

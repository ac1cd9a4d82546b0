/* Text, numbers and graphs in a given number of terminal columns. */
#pragma once

#include <stdio.h>

#include "cli/units.h"

/* Keeps to ASCII from now on, unless the environment names a UTF-8 locale. */
void cell_choose_characters(void);

/* The columns that `text` takes once it is escaped. */
int cell_width(const char *text);

/* Writes untrusted text, escaped, in exactly `width` columns. What is too long loses its middle. */
void cell_write(FILE *out, const char *text, int width);

/* Writes a bar for each value, from the last to the first, scaled to the largest. */
void cell_graph(FILE *out, const float *values, int count);

/* Each takes up to six columns. */
struct rounded rounded_count(double count);
struct rounded rounded_rate(double per_second);
struct rounded rounded_age(int64_t ns); /* "-" if negative */

/* Any bytes as text that a subject or a header can hold: all but letters, digits, - and _ become
 * %XX. So does a dot, unless it parts two words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PERCENT_SIZE(size) (3 * (size_t)(size) + 1)

/* `text` needs PERCENT_SIZE(size) bytes. Returns the place of its NUL. */
char *percent_encode(char *text, const char *bytes, size_t size);

/* In place. False if a % lacks its two digits, or stands for a NUL. */
bool percent_decode(char *text);

/* Bytes as hexadecimal text. */
#pragma once

#include <sys/types.h>

/* Writes 2 * `size` characters, and no NUL. */
void hex_write(char *hex, const void *data, size_t size);

/* Returns a string to free, or NULL if out of memory. */
char *hex_encode(const void *data, size_t size);

/* `bytes` needs room for half of the text. Returns how many it wrote, or -1 if it is not hex. */
ssize_t hex_decode(const char *text, unsigned char *bytes);

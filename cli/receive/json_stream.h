/* Writes bytes as a member of a JSON object, straight to a stream and exactly as jansson would.
 * jansson first builds a tree, which takes microseconds for each message. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* As json_text(): under `key` if they are UTF-8, else under `key`_hex. The key needs no escape.
 * Returns false if out of memory; a failed write shows in ferror(). */
bool json_write_bytes(FILE *stream, const char *key, const void *data, size_t size);

/* Always under `key`_hex. */
void json_write_hex(FILE *stream, const char *key, const void *data, size_t size);

/* The conventions of the JSON output. As in jansson, a NULL value stands for lack of memory. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A decimal string, because JavaScript rounds numbers above 2^53. */
json_t *json_digits(uint64_t value);

/* Returns an object with the text under `key` if it is UTF-8, else under `key`_hex. */
json_t *json_text(const char *key, const char *text);

/* Each returns the container with the value added; if that fails, it releases both. */
json_t *json_with_members(json_t *object, json_t *others);
json_t *json_with_member(json_t *object, const char *key, json_t *value);
json_t *json_with_element(json_t *array, json_t *element);

/* Plain JSON may hold C1 control characters, which a terminal would obey. */
bool json_needs_ascii(const FILE *stream);

/* Releases `value`. Returns false if out of memory; a failed write shows in ferror(). */
bool json_write(FILE *stream, json_t *value);

/* Writes `value` to stdout as one line, and releases it. Returns an exit status. */
int json_print(json_t *value);

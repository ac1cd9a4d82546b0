/* Numbers with units, as people write them: "250ms", "1.5 MiB". The locale plays no part. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A list of them ends with one that is all zeros. A negative value divides. */
struct unit {
    char name[16]; /* not a pointer, which would need a relocation */
    int64_t value;
};

extern const struct unit plain_counts[], units_of_bytes[], units_of_ms[], units_of_ns[];

/* Ignores letter case, and takes '_' for '-'. */
bool keyword_matches(const char *keyword, const char *text);

bool unit_lookup(const char *text, const struct unit *units, int64_t *value);

/* False unless the text comes to a whole number that fits. Zero needs no unit. */
bool quantity_parse(const char *text, const struct unit *units, int64_t *value);

/* In the first of the units that divides it. */
void quantity_format(int64_t value, const struct unit *units, char *text, size_t size);

#include "shm/quantity.h"

#include <inttypes.h>
#include <stdio.h>

#include "shm/base.h"

#define MAX_DIGITS 19 /* so many fit in 64 bits */

const struct unit plain_counts[] = { { "", 1 }, { "" } };

const struct unit units_of_bytes[] = {
    { "GiB", 1 << 30 },   { "MiB", 1 << 20 }, { "KiB", 1 << 10 }, { "", 1 },
    { "B", 1 },           { "G", 1 << 30 },   { "M", 1 << 20 },   { "K", 1 << 10 },
    { "GB", 1000000000 }, { "MB", 1000000 },  { "kB", 1000 },     { "" },
};

const struct unit units_of_ms[] = {
    { "d", 86400000 }, { "h", 3600000 }, { "m", 60000 },     { "s", 1000 }, { "ms", 1 },
    { "min", 60000 },  { "us", -1000 },  { "ns", -1000000 }, { "" },
};

const struct unit units_of_ns[] = {
    { "d", 86400 * NS_PER_S },
    { "h", 3600 * NS_PER_S },
    { "m", 60 * NS_PER_S },
    { "s", NS_PER_S },
    { "ms", NS_PER_MS },
    { "us", NS_PER_US },
    { "ns", 1 },
    { "min", 60 * NS_PER_S },
    { "" },
};

static int fold(char c)
{
    return c == '_' ? '-' : c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool keyword_matches(const char *keyword, const char *text)
{
    for (; *keyword && fold(*keyword) == fold(*text); keyword++)
        text++;
    return !*keyword && !*text;
}

bool unit_lookup(const char *text, const struct unit *units, int64_t *value)
{
    for (; units->name[0] || units->value; units++) {
        if (keyword_matches(units->name, text)) {
            *value = units->value;
            return true;
        }
    }
    return false;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    for (uint64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

/* amount / divisor of a unit, exactly: a double would turn "0.07s" into something not whole. */
static bool scale(uint64_t amount, uint64_t divisor, int64_t unit, int64_t *value)
{
    uint64_t times = MAX(unit, 1), parts = MAX(-unit, 1), common = common_divisor(times, divisor);
    divisor /= common;
    int64_t product;
    if (amount % divisor != 0 || amount / divisor % parts != 0 ||
        __builtin_mul_overflow(amount / divisor / parts, times / common, &product))
        return false;
    *value = product;
    return true;
}

bool quantity_parse(const char *text, const struct unit *units, int64_t *value)
{
    uint64_t amount = 0, divisor = 1;
    unsigned digits = 0;
    /* In a bare count, "1.000" may mean a thousand, so it is refused rather than guessed at. */
    bool point_allowed = units != plain_counts, after_point = false;
    for (;; text++) {
        if (*text >= '0' && *text <= '9' && digits++ < MAX_DIGITS) {
            amount = amount * 10 + (*text - '0');
            divisor *= after_point ? 10 : 1;
        } else if (*text == '.' && point_allowed && !after_point) {
            after_point = true;
        } else {
            break;
        }
    }
    while (*text == ' ')
        text++;

    int64_t unit = 1;
    if (digits == 0 || (after_point && amount && !*text) ||
        !(unit_lookup(text, units, &unit) || (amount == 0 && !*text)))
        return false;
    return scale(amount, divisor, unit, value);
}

void quantity_format(int64_t value, const struct unit *units, char *text, size_t size)
{
    while (value % units->value != 0)
        units++;
    snprintf(text, size, "%" PRId64 "%s", value / units->value, value ? units->name : "");
}

/* Numbers as decimal text, where printf() for each message would cost more than all the rest. */
#pragma once

#include <stdint.h>

#define DECIMAL_MAX 20

/* Writes up to DECIMAL_MAX digits and no NUL, and returns their end. */
static inline char *decimal_write(char *text, uint64_t value)
{
    int length = 1;
    for (uint64_t power = 10; length < DECIMAL_MAX && power <= value; power *= 10)
        length++;
    char *at = text + length;
    for (; at - text >= 2; value /= 100) {
        uint8_t pair = value % 100;
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (at > text)
        *text = (char)('0' + value);
    return text + length;
}

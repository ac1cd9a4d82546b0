#include "cli/hex.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

void hex_write(char *hex, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i];
        hex[2 * i] = digits[byte >> 4];
        hex[2 * i + 1] = digits[byte & 15];
    }
}

char *hex_encode(const void *data, size_t size)
{
    char *hex = malloc(2 * size + 1);
    if (!hex)
        return NULL;
    hex_write(hex, data, size);
    hex[2 * size] = '\0';
    return hex;
}

static int digit_value(char digit)
{
    const char *found = memchr(digits, tolower((unsigned char)digit), sizeof digits - 1);
    return found ? (int)(found - digits) : -1;
}

ssize_t hex_decode(const char *text, unsigned char *bytes)
{
    ssize_t size = 0;
    for (; *text; text += 2) {
        int high = digit_value(text[0]), low = digit_value(text[1]);
        if (high < 0 || low < 0)
            return -1;
        bytes[size++] = (unsigned char)(high << 4 | low);
    }
    return size;
}

#include "cli/bridge/percent.h"

#include <ctype.h>
#include <stdio.h>

#include "cli/hex.h"

char *percent_encode(char *text, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        bool parts_words = byte == '.' && i > 0 && i + 1 < size && bytes[i - 1] != '.';
        if ((isascii(byte) && isalnum(byte)) || byte == '-' || byte == '_' || parts_words)
            *text++ = bytes[i];
        else
            text += sprintf(text, "%%%02X", byte);
    }
    *text = '\0';
    return text;
}

bool percent_decode(char *text)
{
    unsigned char *to = (unsigned char *)text;
    for (; *text; text++, to++) {
        if (*text != '%')
            *to = (unsigned char)*text;
        else if (text[1] && hex_decode((char[]){ text[1], text[2], '\0' }, to) == 1 && *to)
            text += 2;
        else
            return false;
    }
    *to = '\0';
    return true;
}

#include "shm/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char latest[ERROR_TEXT_SIZE];

void error_mask_controls(char *text)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

void error_format(const char *format, ...)
{
    int saved_errno = errno;
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    error_mask_controls(text);
    memcpy(latest, text, strlen(text) + 1);
    errno = saved_errno;
}

const char *error_text(void)
{
    return latest;
}

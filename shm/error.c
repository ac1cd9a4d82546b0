#include "shm/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char latest[ERROR_TEXT_SIZE];

void error_format(const char *format, ...)
{
    int saved_errno = errno;
    char text[ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* Users' text is quoted here, and ends up on terminals and in logs. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    memcpy(latest, text, strlen(text) + 1);
    errno = saved_errno;
}

const char *error_text(void)
{
    return latest;
}

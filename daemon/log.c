#include "daemon/log.h"

#include <stdarg.h>

_Thread_local const struct lanebusd_options *log_host;

void log_event(int level, const char *name, const char *channel, const char *format, ...)
{
    if (!log_host || !log_host->on_event)
        return;
    char text[2 * ERROR_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_mask_controls(text);
    log_host->on_event(log_host->context, &(struct lanebusd_event){ level, name, channel, text });
}

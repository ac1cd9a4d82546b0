/* Tells the daemon's host of events that an operator may care about (docs/monitoring.md). */
#pragma once

#include <stdio.h>
#include <syslog.h>

#include "lanebusd.h"
#include "shm/error.h"

/* Whose callback this thread reports to. A thread that the daemon starts inherits it. */
extern _Thread_local const struct lanebusd_options *log_host;

/* `channel` may be NULL. The arguments may include error_text(), which it leaves as it is. */
__attribute__((format(printf, 4, 5))) void log_event(int level, const char *name,
                                                     const char *channel, const char *format, ...);

#define log_error(name, channel) log_event(LOG_ERR, name, channel, "%s", error_text())

#define daemon_out_of_memory() error_set(-ENOMEM, "the daemon is out of memory")

/* perf/service.h: runs a transport's daemon, with its output in a log in the run's directory. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "perf/clock.h"

#define SERVICE_START_TIMEOUT (10 * SECOND)

/* Both lists end with NULL; `settings` holds NAME=VALUE. Returns the pid, or -1. */
pid_t service_start(const char *directory, char *const arguments[], char *const settings[]);

bool service_log_contains(const char *directory, const char *text);
void service_show_log(const char *directory);

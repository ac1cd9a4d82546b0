/* The full-screen mode: samples, keys and painting, until `q' or a signal. */
#pragma once

#include "cli/top/screen.h"

/* Returns an exit status, and has reported a failure. */
int watch_bus(struct screen *screen, int64_t interval_ns);

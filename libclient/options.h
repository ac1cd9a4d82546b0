/* Checks and copies what callers pass. */
#pragma once

#include "lanebus.h"
#include "shm/sized.h"

/* As sized_read(), and checks the values. */
int options_read_settings(struct lanebus_settings *ours, const struct lanebus_settings *theirs);

/* Writes as much as the caller's `size` has room for. */
void options_write_settings(struct lanebus_settings *theirs, const struct lanebus_settings *ours);

int options_check_timeout(const char *what, int64_t ns);

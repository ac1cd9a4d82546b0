/* Rebuilds a channel from its journal, once its shared memory is gone. */
#pragma once

#include "daemon/registry.h"

/* Logs what went wrong, and leaves a file that it cannot read as it is. */
void restore_channel(struct registry *registry, const char *file);

/* Rebuilds a channel from its journal, once its shared memory is gone. */
#pragma once

#include "daemon/registry.h"

/* After a failure, which it logs, the file stays as it is and its channel becomes a ghost. */
int restore_channel(struct registry *registry, const char *file);

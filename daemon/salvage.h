/* Replaces a channel whose memory was truncated or wiped. To its clients it is deleted. A
 * persistent one comes back from its journal, and any other static one comes back empty. */
#pragma once

#include "daemon/registry.h"

/* Each does nothing to a channel that is whole. The second looks only at the seals. */
void salvage_check_one(struct registry *registry, const char *name);
void salvage_check_all(struct registry *registry);

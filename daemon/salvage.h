/* Brings back a channel whose memory is lost. A persistent one comes back from its journal, and any
 * other static one comes back empty. */
#pragma once

#include "daemon/member.h"

/* For a name that is free. A journal that cannot be restored is no failure, but a ghost. */
int salvage_remake(struct registry *registry, const struct ledger_head *was);

/* For one that was truncated or wiped. To its clients it is deleted. Returns any new one. */
struct hosted *salvage_replace(struct members *members, struct hosted *hosted);

/* Tries again if a ghost has that name, and gives the channel or NULL. -ESTALE: it failed. */
int salvage_ghost(struct registry *registry, const char *name, struct hosted **hosted);

/* Does so for each ghost that only waits for its clients to go. */
void salvage_deserted_ghosts(struct registry *registry);

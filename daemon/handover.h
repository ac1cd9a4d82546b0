/* What a daemon that ends leaves for the next (takeover.h). */
#pragma once

#include "daemon/member.h"

/* Frees all channels and members, which must be orphans by now. The memory of a channel that has
 * clients always stays. So does what the others hold, unless the bus `has_ended`. */
void handover(struct members *members, bool has_ended);

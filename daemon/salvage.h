/* Replaces a channel whose memory was truncated or wiped. To its clients it is deleted. A
 * persistent one comes back from its journal, and any other static one comes back empty. */
#pragma once

#include "daemon/member.h"

void salvage_replace(struct members *members, struct hosted *hosted);

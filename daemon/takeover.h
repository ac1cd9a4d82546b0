/* What a daemon that starts makes of what the last one left (handover.h), or left by dying. */
#pragma once

#include "daemon/member.h"

/* Adopts the channels in shared memory, restores those that are only on disk, and removes the rest.
 * It fails only where going on could cost a channel. */
int takeover(struct members *members);

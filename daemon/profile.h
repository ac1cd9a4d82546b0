/* A channel's settings are most of its size, and most channels have the same. So those that do
 * share one copy, a profile, which never changes. Only the main thread uses them. */
#pragma once

#include "lanebus.h"

struct profiles {
    void *by_value; /* a tsearch() tree */
};

/* Lets go of `*held`, unless it is NULL, for one that equals `wanted`. A failure changes nothing.
 */
int profile_assign(struct profiles *profiles, const struct lanebus_settings **held,
                   const struct lanebus_settings *wanted);

/* Accepts NULL. */
void profile_release(const struct lanebus_settings *held);

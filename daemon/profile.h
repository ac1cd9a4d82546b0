/* A channel's settings are most of its size, and most channels have the same. So those that do
 * share one copy, a profile, which never changes. Only the main thread uses them. */
#pragma once

#include "lanebus.h"

struct profiles {
    void *by_value; /* a tsearch() tree */
};

/* Exchanges `*held`, which may be NULL, for one that equals `wanted`, or else leaves it. */
int profile_assign(struct profiles *profiles, const struct lanebus_settings **held,
                   const struct lanebus_settings *wanted);

/* Accepts NULL. */
void profile_release(const struct lanebus_settings *held);

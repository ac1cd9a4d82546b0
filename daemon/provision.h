/* Makes, changes and deletes channels. */
#pragma once

#include "daemon/registry.h"

/* The two steps of making a channel. The first gives it its memory. The second gives it its
 * journal, its ledger and its name; only if it `is_new` is a journal that cannot be written a
 * failure. */
int provision_build(struct registry *registry, const char *name,
                    const struct lanebus_settings *settings, struct hosted **hosted);
int provision_enter(struct registry *registry, struct hosted *hosted, bool is_new);

/* Finds a channel that has the stated settings. A new one is dynamic, and the caller either makes
 * it static or calls registry_review() in the end. */
int provision_obtain(struct registry *registry, const char *name,
                     const struct lanebus_settings *stated, bool may_create,
                     struct hosted **hosted);

int provision_create_static(struct registry *registry, const char *name,
                            const struct lanebus_settings *stated);
int provision_change(struct registry *registry, const char *name,
                     const struct lanebus_settings *stated);

/* For a static channel that the bus had, or that its config file names. No limit can refuse it. */
int provision_recreate(struct registry *registry, const char *name,
                       const struct lanebus_settings *stated);

/* Passes it to the owner that `settings` state, or else to the daemon's user. */
int provision_change_owner(struct registry *registry, struct hosted *hosted,
                           const struct lanebus_settings *settings);

int provision_delete(struct registry *registry, const char *name);

/* Makes, changes and deletes channels. */
#pragma once

#include "daemon/registry.h"

/* The two steps of making a channel. The first gives it its memory. The second gives it its
 * journal, its ledger and its name; only if it `is_new` is a journal that cannot be written a
 * failure. */
int provision_build(struct registry *registry, const char *name,
                    const struct lanebus_settings *settings, struct hosted **hosted);
int provision_enter(struct registry *registry, struct hosted *hosted, bool is_new);

enum creation {
    CREATE_DYNAMIC, /* the caller calls registry_review() in the end */
    CREATE_STATIC,
    CREATE_PAST_LIMITS, /* a static one that the bus had, or that its config file names */
};

/* Both steps, for a name that no channel has. */
int provision_create(struct registry *registry, const char *name,
                     const struct lanebus_settings *stated, enum creation creation,
                     struct hosted **hosted);

/* -EEXIST unless it has the stated settings. */
int provision_make_static(struct registry *registry, struct hosted *hosted,
                          const struct lanebus_settings *stated);
int provision_mark_from_config(struct hosted *hosted);

/* A dynamic one may be gone afterwards. */
int provision_change(struct registry *registry, struct hosted *hosted,
                     const struct lanebus_settings *stated);

/* Passes it to the owner that `settings` state, or else to the daemon's user. */
int provision_change_owner(struct registry *registry, struct hosted *hosted,
                           const struct lanebus_settings *settings);

int provision_delete(struct registry *registry, struct hosted *hosted);

/* -ENOENT if no ghost has that name. */
int provision_delete_ghost(struct registry *registry, const char *name);

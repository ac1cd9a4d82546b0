/* Removes the doorbells that dead clients have left in the bus folder, in slices. */
#pragma once

#include <dirent.h>

#include "daemon/home.h"

struct sweeper {
    const struct home *home;
    bool is_wanted; /* someone has died since the last sweep began */
    DIR *folder;    /* during a sweep */
    int probe;      /* likewise */
};

/* Does nothing unless a sweep is wanted and none is under way. */
void sweeper_start(struct sweeper *sweeper);

/* Returns whether the sweep is over. */
bool sweeper_continue(struct sweeper *sweeper, int64_t deadline);

void sweeper_stop(struct sweeper *sweeper);

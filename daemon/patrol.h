/* The round that the daemon makes once a second, in slices so that no request waits for it. It
 * frees the channels whose last message has expired, rings for room that expiry has made, replaces
 * wiped channels, and after a death removes the doorbells of the dead. */
#pragma once

#include <dirent.h>

#include "daemon/member.h"

struct patrol {
    struct members *members;
    bool is_visiting_channels;
    char last_channel[LANEBUS_NAME_MAX + 1];
    DIR *doorbells; /* while it sweeps them */
};

/* Does nothing to a round that is under way. */
void patrol_start(struct patrol *patrol);

/* Returns whether the round is over. */
bool patrol_continue(struct patrol *patrol, int64_t deadline);

void patrol_close(struct patrol *patrol);

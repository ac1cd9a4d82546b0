/* The round of all channels that the daemon makes once a second, in slices so that no request waits
 * for it. It frees those whose last message has expired, rings for room that expiry has made, and
 * replaces wiped ones. */
#pragma once

#include "daemon/member.h"

struct patrol {
    struct members *members;
    bool is_under_way; /* set it to start a round */
    char latest[LANEBUS_NAME_MAX + 1];
};

/* Returns whether the round is over. */
bool patrol_continue(struct patrol *patrol, int64_t deadline);

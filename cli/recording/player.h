/* Sends each message of a recording when it is due. */
#pragma once

#include "cli/recording/outlets.h"

/* `speed` may be INFINITY. Returns an exit status. */
int player_run(struct source *source, struct outlets *outlets, double speed);

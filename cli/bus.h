/* Reaches the bus. Each call returns an exit status, and has reported a failure. */
#pragma once

#include <lanebus.h>

int bus_connect(struct lanebus **bus);

/* Starts a daemon if none runs, unless LANEBUS_DIR shows that the user manages the bus. */
int bus_connect_or_start(struct lanebus **bus);

/* As lanebus_stat(), on a connection of its own. */
int bus_stat(const char *channel, struct lanebus_stat **stat);

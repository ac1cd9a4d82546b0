/* One call to the daemon, within the bus's timeout. If the daemon has gone, it goes to the next. */
#pragma once

#include "libclient/packet.h"

/* Checks the name and the settings, which may be NULL, and puts them into a request. */
int request_init(struct control_request *request, enum control_operation operation,
                 const char *name, const struct lanebus_settings *settings);

/* NULL stands for none. */
int request_name_subscription(struct control_request *request, const char *name);

/* Returns the daemon's status. On success the caller owns `fd_count` descriptors. */
int request_call(struct lanebus *bus, struct control_request *request, struct control_reply *reply,
                 int *fds, size_t fd_count);

/* The first connection, which waits for a daemon until `deadline`. */
int request_connect(struct lanebus *bus, int64_t deadline);

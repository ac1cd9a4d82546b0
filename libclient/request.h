/* One exchange with the daemon, within the bus's timeout. */
#pragma once

#include "libclient/bus.h"

/* Checks the name and the settings, which may be NULL, and puts them into a request. */
int request_init(struct control_request *request, enum control_operation operation,
                 const char *name, const struct lanebus_settings *settings);

/* Returns the daemon's status. On success the caller owns `fd_count` descriptors. */
int request_call(struct lanebus *bus, struct control_request *request, struct control_reply *reply,
                 int *fds, size_t fd_count);

/* Tells the daemon that an attachment is gone. If that fails, it finds out from the lock. */
void request_close(struct lanebus *bus, uint64_t attachment);

#define request_timed_out(bus)                                                                     \
    error_set(-ETIMEDOUT, "the daemon of the bus in %s did not answer within %g s",                \
              (bus)->directory, (double)(bus)->timeout_ns / NS_PER_S)

/* One exchange with the daemon, within the bus's timeout. */
#pragma once

#include "libclient/bus.h"

/* Checks the name and the settings, which may be NULL, and puts them into a request. */
int request_init(struct control_request *request, enum control_operation operation,
                 const char *name, const struct lanebus_settings *settings);

/* NULL stands for none. */
int request_name_subscription(struct control_request *request, const char *name);

/* Returns the daemon's status. On success the caller owns `fd_count` descriptors. */
int request_call(struct lanebus *bus, struct control_request *request, struct control_reply *reply,
                 int *fds, size_t fd_count);

/* CONTROL_CLOSE or CONTROL_REVIEW. If that fails, the daemon finds out for itself in a while. */
void request_tell(struct lanebus *bus, enum control_operation operation, uint64_t attachment);

#define request_timed_out(bus)                                                                     \
    error_set(-ETIMEDOUT, "the daemon of the bus in %s did not answer within %g s",                \
              (bus)->directory, (double)(bus)->timeout_ns / NS_PER_S)

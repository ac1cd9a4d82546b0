/* One packet to the daemon and one back, on the socket as it is. */
#pragma once

#include "libclient/bus.h"

/* Returns the daemon's status, or -ECONNRESET if that has gone. On success the caller owns
 * `fd_count` descriptors. The caller holds the bus's lock. */
int packet_exchange(struct lanebus *bus, struct control_request *request,
                    struct control_reply *reply, int *fds, size_t fd_count, int64_t deadline);

/* CONTROL_CLOSE or CONTROL_REVIEW. If that fails, the daemon finds out for itself in a while. */
void packet_tell(struct lanebus *bus, enum control_operation operation, uint64_t attachment);

#define packet_timed_out(bus)                                                                      \
    error_set(-ETIMEDOUT, "the daemon of the bus in %s did not answer within %g s",                \
              (bus)->directory, (double)(bus)->timeout_ns / NS_PER_S)

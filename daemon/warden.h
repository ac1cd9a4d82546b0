/* Looks after leases that their consumers cannot: those of the dead, the late and the spent. */
#pragma once

#include "daemon/member.h"

/* Returns what a consumer held to its subscription, and frees its other leases. */
void warden_bury(const struct member *consumer);

/* Settles the leases that an earlier daemon was changing when it died. */
void warden_finish_interrupted(struct hosted *hosted);

/* Applies ack-timeout, parks spent messages and moves parked ones to the dead-letter channel.
 * Many leases take further turns. */
void warden_review(struct registry *registry, struct hosted *hosted);

/* Reviews the channels that are due, until a deadline, and returns when the next will be. */
int64_t warden_review_due(struct registry *registry, int64_t deadline);

/* Cuts off a consumer that is late. It may be repeated. */
void warden_detach(struct hosted *hosted, struct member *consumer);

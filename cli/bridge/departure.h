/* Turns a message of the bus into one for NATS. */
#pragma once

#include "cli/bridge/link.h"

/* As lanebus_receive(), but false if nothing came or the link has failed. */
bool departure_receive(struct link *link, struct lanebus_message *message, int64_t timeout_ns);

/* Whether a bridge brought it into this channel. To send that out could close a loop. */
bool departure_was_imported(const struct link *link, const struct lanebus_message *message);

/* `number` counts a transient channel's messages from 1; `reply` is for JetStream, which has none.
 * Returns NULL after it has ended the bridge, if memory runs out. */
natsMsg *departure_pack(struct link *link, const struct lanebus_message *message, uint64_t number,
                        const char *reply);

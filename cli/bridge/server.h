/* How to connect to the NATS server. Nothing here reports a secret, or a URL: it may hold one. */
#pragma once

#include <nats/nats.h>

#include "cli/bridge/options.h"

/* Returns an exit status, and has reported a failure. The caller destroys `*out` in either case. */
int server_options(const struct bridge_options *given, natsOptions **out);

/* Whether the connection is still as it was made. */
bool server_is_connected(natsConnection *connection);

/* Why this thread's latest call of libnats returned `status`. Valid until the next call. */
const char *server_error(natsStatus status);

/* A producer's means to make requests: a channel of its own, on which the replies come. A request
 * names that in reply-to, and a reply gives back its correlation-id. */
#pragma once

#define REPLY_PREFIX "lanebus.reply."

struct requester;

/* Accepts a NULL requester. */
void requester_close(struct requester **requester);

/* One client's socket: takes its requests, and sends back the replies. It never waits for it.
 *
 * Each user has a short slice of every turn of the loop. Connections that find it spent wait in
 * line for that user's next slices, so a flood delays other users by one slice and one request. */
#pragma once

#include "daemon/listing.h"
#include "daemon/server.h"
#include "shm/control.h"

struct connection {
    struct watch watch;
    struct server *server;
    struct caller caller;
    struct user *user;
    struct client client;
    struct listing *listing; /* a stat that is under way */
    uint64_t serial;         /* of the latest request */
    bool awaits_stop;        /* which is answered when the daemon has left */
    bool has_ended;          /* it stays until its client has taken what was sent */
    LIST_ENTRY(connection) link;
    TAILQ_ENTRY(connection) line;
};

/* Takes over the descriptor. A client that is turned down is told why. */
void connection_open(struct server *server, int fd);

/* Starts a turn, and serves those that wait. Returns whether some still do. */
bool connection_serve_waiting(struct server *server);

/* Once a second. */
void connection_tick_all(struct server *server);

void connection_close_all(struct server *server);

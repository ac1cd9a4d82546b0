/* One client's socket: takes its requests, and sends back the replies. It never waits for it. */
#pragma once

#include <sys/socket.h>

#include "daemon/server.h"
#include "shm/control.h"

struct connection {
    struct watch watch;
    struct server *server;
    struct ucred peer;
    uint64_t client;
    struct member_list members;
    uint64_t stop_serial; /* of a stop request, which is answered when the daemon has left */
    LIST_ENTRY(connection) link;
};

/* Takes over the descriptor. */
int connection_open(struct server *server, int fd);
void connection_close_all(struct server *server);

/* The daemon as a whole: one thread that serves one bus. */
#pragma once

#include "daemon/loop.h"
#include "daemon/patrol.h"
#include "daemon/reaper.h"

struct connection;

struct server {
    struct home home;
    struct loop *loop;
    struct registry registry;
    struct members members;
    struct store store;
    struct reaper reaper;
    struct sweeper sweeper;
    struct patrol patrol;
    LIST_HEAD(, connection) connections;
    struct watch listener;
    uint64_t turn;
    TAILQ_HEAD(, user) backlogged; /* those with connections that wait */

    int64_t next_tick;
    bool trims_heap;
    bool stopping;
    bool has_ended; /* by request, and not by a signal, which may be for a restart */
};

/* After any result, server_close() cleans up. */
int server_open(struct server *server, const struct lanebusd_options *options,
                const struct config *config);

/* Serves until `stopping` is set. */
int server_run(struct server *server);
void server_close(struct server *server);

#include "daemon/server.h"

#include <malloc.h>
#include <sys/socket.h>

#include "daemon/connection.h"
#include "daemon/declared.h"
#include "daemon/handover.h"
#include "daemon/log.h"
#include "daemon/salvage.h"
#include "daemon/takeover.h"
#include "daemon/warden.h"

#define TICK_NS NS_PER_S

/* Of each turn, for each of the daemon's own chores. */
#define CHORE_SLICE_NS (100 * NS_PER_US)

/* Who is in the kernel's queue cannot be seen, so it has to move fast. */
#define ACCEPTS_PER_TURN 32

static void accept_connections(struct watch *watch)
{
    struct server *server = watch->owner;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            /* Out of descriptors, most likely. It stays readable, so rest until the next tick. */
            log_event(LOG_ERR, "accept-failed", NULL, "cannot accept a connection: %m");
            loop_forget(server->loop, watch);
        }
        if (fd < 0)
            return;
        connection_open(server, fd);
    }
}

int server_open(struct server *server, const struct lanebusd_options *options,
                const struct config *config)
{
    *server = (struct server){
        .home = HOME_CLOSED,
        .store.fd = -1,
        .members.registry = &server->registry,
        .patrol.members = &server->members,
        .sweeper = { .home = &server->home, .is_wanted = true },
        .trims_heap = options->trim_heap,
    };
    TAILQ_INIT(&server->members.orphans);
    TAILQ_INIT(&server->backlogged);
    registry_init(&server->registry, &server->home, &server->store, config);
    reaper_init(&server->reaper, &server->members, &server->sweeper);

    int r = home_claim(&server->home, options->directory, config_is_shared(config));
    if (r == 0)
        r = loop_open(options->io, &server->loop);
    if (r == 0)
        r = store_open(&server->store, options->state_directory, options->directory,
                       server->loop->backend->is_uring);
    if (r == 0)
        r = takeover(&server->members);
    if (r == 0)
        r = declared_provide(&server->registry);
    if (r == 0)
        r = options->listener_fd ? home_borrow_listener(&server->home, *options->listener_fd)
                                 : home_listen(&server->home);
    server->listener = (struct watch){ server->home.listener, accept_connections, server, NULL };
    return r < 0 ? r : loop_watch(server->loop, &server->listener);
}

static void tick(struct server *server)
{
    connection_tick_all(server);
    salvage_deserted_ghosts(&server->registry);
    server->patrol.is_under_way = true;
    sweeper_start(&server->sweeper);
    /* Channels that come and go leave gaps in the heap, which free() alone never gives back. */
    if (server->trims_heap && server->registry.has_freed_some)
        malloc_trim(0);
    server->registry.has_freed_some = false;
    if (!server->listener.token && loop_watch(server->loop, &server->listener) < 0)
        log_error("accept-failed", NULL);
}

/* Returns when to call again. */
static int64_t do_chores(struct server *server, int64_t now)
{
    if (now >= server->next_tick) {
        tick(server);
        server->next_tick = now + TICK_NS;
    }
    int64_t orphans_due = reaper_continue(&server->reaper, deadline_after(CHORE_SLICE_NS));
    int64_t leases_due = warden_review_due(&server->registry, deadline_after(CHORE_SLICE_NS));
    int64_t deadline = deadline_after(CHORE_SLICE_NS);
    if (!patrol_continue(&server->patrol, deadline) ||
        !sweeper_continue(&server->sweeper, deadline))
        return now;
    return MAX(MIN(server->next_tick, MIN(orphans_due, leases_due)), now);
}

int server_run(struct server *server)
{
    int r = 0;
    while (r == 0 && !server->stopping) {
        bool some_wait = connection_serve_waiting(server);
        int64_t now = clock_ns(CLOCK_MONOTONIC), pause_ns = do_chores(server, now) - now;
        r = server->loop->backend->turn(server->loop, some_wait || server->stopping ? 0 : pause_ns);
    }
    return r;
}

void server_close(struct server *server)
{
    struct connection *connection;
    LIST_FOREACH(connection, &server->connections, link)
        reaper_see_off(&server->reaper, &connection->client);
    reaper_look_now(&server->reaper);
    reaper_continue(&server->reaper, NEVER);
    handover(&server->members, server->has_ended);
    sweeper_stop(&server->sweeper);
    store_close(&server->store);
    loop_forget(server->loop, &server->listener);
    home_leave(&server->home);

    /* Last, so that whoever asked for the stop can start another daemon at once. */
    connection_close_all(server);
    users_free(&server->registry.users);
    if (server->loop)
        server->loop->backend->close(server->loop);
    server->loop = NULL;
}

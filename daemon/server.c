#include "daemon/server.h"

#include <sys/socket.h>

#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/provision.h"
#include "daemon/warden.h"
#include "shm/settings.h"

#define TICK_NS NS_PER_S

/* A dying process often hangs up a moment before the kernel drops its lock. */
#define FIRST_ORPHAN_PAUSE_NS (100 * NS_PER_US)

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
            /* Out of descriptors, most likely. It would stay readable, so rest until the next tick.
             */
            log_event(LOG_ERR, "accept-failed", NULL, "cannot accept a connection: %m");
            loop_forget(server->loop, watch);
        }
        if (fd < 0)
            return;
        connection_open(server, fd);
    }
}

/* The file wins over what a channel was left with, as far as that can change. In the owner and the
 * rights it wins even by its silence. */
static int apply_config(struct registry *registry, struct hosted *hosted,
                        const struct config_channel *wanted)
{
    struct lanebus_settings live = settings_resolve(&registry->config->defaults, &wanted->settings);
    live.stated = (wanted->settings.stated | SETTING_RIGHTS) & ~settings_fixed();
    hosted->is_static = true;
    int r = provision_change_owner(registry, hosted, &wanted->settings);
    if (r == 0)
        r = provision_change(registry, wanted->name, &live);
    return r < 0 ? r : settings_allow_change(wanted->name, &hosted->settings, &wanted->settings);
}

static int create_from_config(struct server *server, const struct config_channel *wanted)
{
    struct registry *registry = &server->registry;
    struct hosted *hosted;
    int r = succession_check_ghosts(&server->succession, wanted->name);
    if (r == 0 && registry_find(registry, wanted->name, &hosted) == 0)
        r = apply_config(registry, hosted, wanted);
    else if (r == 0 && (r = provision_recreate(registry, wanted->name, &wanted->settings)) < 0)
        return r;
    if (r < 0)
        log_event(LOG_WARNING, "config-not-applied", wanted->name, "%s:%d: %s",
                  registry->config->path, wanted->line, error_text());
    if (registry_find(registry, wanted->name, &hosted) < 0)
        return 0;
    hosted->is_from_config = true;
    return ledger_write_head(hosted, LEDGER_LIVE);
}

static int create_static_channels(struct server *server, const struct config *config)
{
    for (size_t i = 0; i < config->channel_count; i++) {
        int r = create_from_config(server, &config->channels[i]);
        if (r < 0)
            return error_set(r, "%s:%d: %s", config->path, config->channels[i].line, error_text());
    }
    return 0;
}

int server_open(struct server *server, const struct lanebusd_options *options,
                const struct config *config)
{
    *server = (struct server){
        .home = HOME_CLOSED,
        .store.fd = -1,
        .members = { .registry = &server->registry, .some_have_died = true },
        .succession.members = &server->members,
        .patrol.members = &server->members,
        .orphan_pause_ns = TICK_NS,
    };
    TAILQ_INIT(&server->members.orphans);
    TAILQ_INIT(&server->backlogged);
    registry_init(&server->registry, &server->home, &server->store, config);

    int r = home_claim(&server->home, options->directory, config_is_shared(config));
    if (r == 0)
        r = loop_open(options->io, &server->loop);
    if (r == 0)
        r = store_open(&server->store, options->state_directory, options->directory,
                       server->loop->backend->is_uring);
    if (r == 0)
        r = succession_take_over(&server->succession);
    if (r == 0)
        r = create_static_channels(server, config);
    if (r == 0)
        r = options->listener_fd ? home_borrow_listener(&server->home, *options->listener_fd)
                                 : home_listen(&server->home);
    server->listener = (struct watch){ server->home.listener, accept_connections, server, NULL };
    return r < 0 ? r : loop_watch(server->loop, &server->listener);
}

void server_check_orphans(struct server *server)
{
    server->next_orphan_check = 0;
    server->orphan_pause_ns = FIRST_ORPHAN_PAUSE_NS;
}

static void tick(struct server *server)
{
    connection_tick_all(server);
    succession_sweep_ghosts(&server->succession);
    patrol_start(&server->patrol);
    if (!server->listener.token && loop_watch(server->loop, &server->listener) < 0)
        log_error("accept-failed", NULL);
}

/* Returns when to call again. */
static int64_t reap_orphans(struct server *server, int64_t now)
{
    struct members *members = &server->members;
    if (now >= server->next_orphan_check) {
        members->round++;
        server->next_orphan_check = now + server->orphan_pause_ns;
        server->orphan_pause_ns = MIN(2 * server->orphan_pause_ns, TICK_NS);
    }
    if (!members_reap(members, deadline_after(CHORE_SLICE_NS)))
        return now;
    return TAILQ_EMPTY(&members->orphans) ? NEVER : server->next_orphan_check;
}

/* The same. */
static int64_t run_timers(struct server *server, int64_t now)
{
    if (now >= server->next_tick) {
        tick(server);
        server->next_tick = now + TICK_NS;
    }
    int64_t orphans_due = reap_orphans(server, now);
    int64_t leases_due = warden_review_due(&server->registry, deadline_after(CHORE_SLICE_NS));
    if (!patrol_continue(&server->patrol, deadline_after(CHORE_SLICE_NS)))
        return now;
    return MIN(MIN(server->next_tick, orphans_due), MAX(leases_due, now));
}

int server_run(struct server *server)
{
    int r = 0;
    while (r == 0 && !server->stopping) {
        bool some_wait = connection_serve_waiting(server);
        int64_t now = clock_ns(CLOCK_MONOTONIC), pause_ns = run_timers(server, now) - now;
        r = server->loop->backend->turn(server->loop, some_wait || server->stopping ? 0 : pause_ns);
    }
    return r;
}

void server_close(struct server *server)
{
    struct connection *connection;
    LIST_FOREACH(connection, &server->connections, link)
        members_orphan(&server->members, &connection->members);
    patrol_close(&server->patrol);
    succession_leave(&server->succession, server->has_ended);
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

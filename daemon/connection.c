#include "daemon/connection.h"

#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/requests.h"

#define SLICE_NS (100 * NS_PER_US)

/* Descriptors in replies that nobody reads count against the daemon's limit. This holds a few. */
#define SEND_BUFFER_SIZE (16 << 10)

static const struct quota one_connection = { .of[CONNECTIONS] = 1 };

/* Closes the descriptors, or the locks in them would outlive the client. */
static bool send_answer(const struct connection *connection, struct answer *answer)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof answer->fds)] = { 0 };
    struct msghdr packet = { .msg_iov = &(struct iovec){ &answer->reply, sizeof answer->reply },
                             .msg_iovlen = 1 };
    if (answer->fd_count) {
        size_t size = answer->fd_count * sizeof(int);
        packet.msg_control = control;
        packet.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *rights = (struct cmsghdr *)control;
        *rights = (struct cmsghdr){ CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS };
        memcpy(CMSG_DATA(rights), answer->fds, size);
    }
    answer->reply.preamble = CONTROL_PREAMBLE;
    answer->reply.serial = connection->serial;
    if (answer->reply.status == -EACCES || answer->reply.status == -EDQUOT)
        log_event(LOG_DEBUG, "request-refused", NULL, "pid %d: %s", connection->caller.pid,
                  error_text());
    if (answer->reply.status < 0)
        snprintf(answer->reply.error, sizeof answer->reply.error, "%s", error_text());
    bool sent = sendmsg(connection->watch.fd, &packet, MSG_NOSIGNAL) >= 0;
    for (size_t i = 0; i < answer->fd_count; i++)
        close(answer->fds[i]);
    return sent;
}

static void send_status(const struct connection *connection, int status)
{
    struct answer answer;
    memset(&answer, 0, sizeof answer); /* its padding goes to the client */
    answer.reply.status = status;
    send_answer(connection, &answer);
}

static void connection_free(struct connection *connection)
{
    if (connection->awaits_stop)
        send_status(connection, 0);
    listing_free(&connection->listing);
    loop_forget(connection->server->loop, &connection->watch);
    close(connection->watch.fd);
    if (connection->user)
        user_refund(connection->user, one_connection);
    LIST_REMOVE(connection, link);
    free(connection->caller.credentials.groups);
    free(connection);
}

/* What it has not read counts against its user's quota, by way of the connection. */
static void free_if_drained(struct connection *connection)
{
    int unread = 0;
    if (!connection->user->quota || ioctl(connection->watch.fd, SIOCOUTQ, &unread) < 0 || !unread)
        connection_free(connection);
    else
        shutdown(connection->watch.fd, SHUT_RDWR);
}

static void end(struct connection *connection)
{
    struct server *server = connection->server;
    reaper_see_off(&server->reaper, &connection->client);
    loop_forget(server->loop, &connection->watch);
    connection->has_ended = true;
    free_if_drained(connection);
}

/* Takes one request, or goes on with a long one. Returns whether the connection is to stay. */
static bool take_step(struct connection *connection)
{
    struct answer answer;
    memset(&answer, 0, sizeof answer);
    if (connection->listing)
        return !requests_resume(connection, &answer) || send_answer(connection, &answer);

    struct control_request request;
    ssize_t size = recv(connection->watch.fd, &request, sizeof request, MSG_TRUNC);
    if (size <= 0)
        return size < 0 && (errno == EAGAIN || errno == EINTR);
    if (size != sizeof request || request.preamble.version != CONTROL_VERSION) {
        /* The preamble tells the client which version this is. */
        connection->serial = CONTROL_REFUSAL;
        send_status(connection,
                    error_set(-EPROTO, "that is no request of protocol %d", CONTROL_VERSION));
        return false;
    }
    connection->serial = request.serial;
    return !requests_serve(connection, &request, &answer) || send_answer(connection, &answer);
}

static bool has_time(const struct server *server, struct user *user)
{
    user->spent_ns = MAX(user->spent_ns - (int64_t)(server->turn - user->turn) * SLICE_NS, 0);
    user->turn = server->turn;
    return user->spent_ns < SLICE_NS;
}

static void join_line(struct connection *connection)
{
    struct user *user = connection->user;
    loop_forget(connection->server->loop, &connection->watch);
    if (!user->is_backlogged)
        TAILQ_INSERT_TAIL(&connection->server->backlogged, user, backlogged);
    user->is_backlogged = true;
    TAILQ_INSERT_TAIL(&user->waiting, connection, line);
}

static void serve(struct connection *connection)
{
    struct user *user = connection->user;
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    bool stays = take_step(connection);
    if (stays && connection->listing)
        join_line(connection);
    else if (!stays || (!connection->watch.token &&
                        loop_watch(connection->server->loop, &connection->watch) < 0))
        end(connection);
    user->spent_ns += clock_ns(CLOCK_MONOTONIC) - start;
}

static void on_readable(struct watch *watch)
{
    struct connection *connection = watch->owner;
    if (!connection->user->is_backlogged && has_time(connection->server, connection->user))
        serve(connection);
    else
        join_line(connection);
}

bool connection_serve_waiting(struct server *server)
{
    server->turn++;
    for (struct user *next = TAILQ_FIRST(&server->backlogged), *user; (user = next);) {
        next = TAILQ_NEXT(user, backlogged);
        for (struct connection *first;
             has_time(server, user) && (first = TAILQ_FIRST(&user->waiting));) {
            TAILQ_REMOVE(&user->waiting, first, line);
            serve(first);
        }
        user->is_backlogged = !TAILQ_EMPTY(&user->waiting);
        if (!user->is_backlogged)
            TAILQ_REMOVE(&server->backlogged, user, backlogged);
    }
    return !TAILQ_EMPTY(&server->backlogged);
}

static int admit(struct connection *connection)
{
    struct registry *registry = &connection->server->registry;
    struct user *user;
    int r = access_identify(registry->config, connection->watch.fd, &connection->caller);
    if (r < 0 || (r = users_get(&registry->users, connection->caller.credentials.uid, &user)) < 0 ||
        (r = user_check_quota(user, one_connection)) < 0)
        return r;
    connection->user = user;
    connection->client.uid = user->uid;
    connection->client.pid = connection->caller.pid;
    user_charge(user, one_connection);
    if (user->quota)
        setsockopt(connection->watch.fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_SIZE },
                   sizeof(int));
    return loop_watch(connection->server->loop, &connection->watch);
}

void connection_open(struct server *server, int fd)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(fd);
        return;
    }
    *connection = (struct connection){ .watch = { fd, on_readable, connection, NULL },
                                       .server = server,
                                       .serial = CONTROL_REFUSAL };
    TAILQ_INIT(&connection->client.members);
    LIST_INSERT_HEAD(&server->connections, connection, link);
    int r = admit(connection);
    if (r < 0) {
        send_status(connection, r);
        connection_free(connection);
    }
}

static void for_each(struct server *server, void (*visit)(struct connection *))
{
    for (struct connection *next = LIST_FIRST(&server->connections), *connection;
         (connection = next);) {
        next = LIST_NEXT(connection, link);
        visit(connection);
    }
}

static void tick(struct connection *connection)
{
    if (connection->has_ended)
        free_if_drained(connection);
    else
        reaper_spot_check(&connection->server->reaper, &connection->client);
}

void connection_tick_all(struct server *server)
{
    for_each(server, tick);
}

void connection_close_all(struct server *server)
{
    for_each(server, connection_free);
}

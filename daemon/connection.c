#include "daemon/connection.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/requests.h"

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
    bool sent = sendmsg(connection->watch.fd, &packet, MSG_NOSIGNAL) >= 0;
    for (size_t i = 0; i < answer->fd_count; i++)
        close(answer->fds[i]);
    return sent;
}

static void connection_close(struct connection *connection)
{
    struct server *server = connection->server;
    if (connection->stop_serial)
        send_answer(connection, &(struct answer){ .reply.serial = connection->stop_serial });
    members_orphan(&server->members, &connection->members);
    server_check_orphans(server);
    loop_forget(server->loop, &connection->watch);
    close(connection->watch.fd);
    LIST_REMOVE(connection, link);
    free(connection);
}

/* One request a turn, so that a client that floods delays no other. */
static void take_request(struct watch *watch)
{
    struct connection *connection = watch->owner;
    struct control_request request;
    ssize_t size = recv(watch->fd, &request, sizeof request, MSG_TRUNC);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;

    struct answer answer;
    memset(&answer, 0, sizeof answer); /* its padding goes to the client */
    bool keep = size == sizeof request && request.preamble.version == CONTROL_VERSION;
    if (!keep && size > 0) {
        answer.reply.status = -EPROTO; /* the preamble tells the client which version this is */
        send_answer(connection, &answer);
    } else if (keep && requests_serve(connection, &request, &answer)) {
        keep = send_answer(connection, &answer);
    }
    if (!keep)
        connection_close(connection);
}

int connection_open(struct server *server, int fd)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(fd);
        return daemon_out_of_memory();
    }
    *connection =
        (struct connection){ .watch = { fd, take_request, connection, NULL }, .server = server };
    TAILQ_INIT(&connection->members);
    LIST_INSERT_HEAD(&server->connections, connection, link);

    socklen_t size = sizeof connection->peer;
    int r = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &connection->peer, &size) < 0
                ? error_from_errno("cannot read a client's credentials: %m")
                : loop_watch(server->loop, &connection->watch);
    if (r < 0)
        connection_close(connection);
    return r;
}

void connection_close_all(struct server *server)
{
    for (struct connection *next = LIST_FIRST(&server->connections), *connection;
         (connection = next);) {
        next = LIST_NEXT(connection, link);
        connection_close(connection);
    }
}

#include "libclient/request.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "libclient/options.h"
#include "shm/bus_folder.h"

int request_init(struct control_request *request, enum control_operation operation,
                 const char *name, const struct lanebus_settings *settings)
{
    *request = (struct control_request){ .operation = operation };
    int r = name_check("channel", name);
    if (r < 0)
        return r;
    memcpy(request->name, name, strlen(name) + 1);
    return options_read_settings(&request->settings, settings);
}

int request_name_subscription(struct control_request *request, const char *name)
{
    int r = name ? name_check("subscription", name) : 0;
    if (name && r == 0)
        memcpy(request->subscription, name, strlen(name) + 1);
    return r;
}

static int no_daemon(const struct lanebus *bus)
{
    return error_set(-ECONNREFUSED, "no daemon runs on the bus in %s; start lanebusd",
                     bus->directory);
}

static int connect_socket(const struct lanebus *bus, int fd, int64_t deadline)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%.100s/" CONTROL_SOCKET_NAME,
             bus->directory);
    for (int64_t pause_ns = 0; connect(fd, (struct sockaddr *)&address, sizeof address) < 0;) {
        if (errno == ENOENT || errno == ECONNREFUSED)
            return no_daemon(bus);
        if (errno == EACCES)
            return error_set(-EACCES, "the bus in %s is not shared with user %u", bus->directory,
                             geteuid());
        if (errno != EAGAIN) /* its queue of connections is full */
            return error_from_errno("cannot connect to %s: %m", address.sun_path);
        if (!pause_before_retry(deadline, &pause_ns))
            return packet_timed_out(bus);
    }
    return bus->is_implicit ? bus_folder_check_private(bus->directory) : 0;
}

/* The descriptor keeps its number, since other threads send on it without the lock. */
static int replace_socket(struct lanebus *bus, int64_t deadline)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return error_from_errno("cannot make a socket: %m");
    int r = connect_socket(bus, fd, deadline);
    if (r == 0 && bus->socket < 0) {
        bus->socket = fd;
        return 0;
    }
    if (r == 0 && dup3(fd, bus->socket, O_CLOEXEC) < 0)
        r = error_from_errno("cannot replace the socket: %m");
    close(fd);
    return r;
}

static int keep_presence(struct lanebus *bus, int fd)
{
    void *presence = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
    int r =
        presence == MAP_FAILED ? error_from_errno("cannot map a file of the bus folder: %m") : 0;
    close(fd);
    if (r == 0) {
        madvise(presence, 1, MADV_DONTFORK);
        bus->presence = presence;
    }
    return r;
}

static int meet_daemon(struct lanebus *bus, int64_t deadline)
{
    struct control_request hello = { .operation = CONTROL_HELLO, .client = bus->client };
    struct control_reply reply;
    int fd, r = replace_socket(bus, deadline);
    if (r == 0)
        r = packet_exchange(bus, &hello, &reply, &fd, !hello.client, deadline);
    if (r == 0 && !hello.client && (r = keep_presence(bus, fd)) == 0)
        bus->client = reply.client;
    if (r == 0)
        bus->is_shared = reply.is_shared;
    bus->is_connected = r == 0;
    return r == -ECONNRESET ? no_daemon(bus) : r; /* io_uring closes a dead daemon's socket late */
}

static bool daemon_is_absent(int r)
{
    return r == -ECONNREFUSED || r == -ECONNRESET;
}

int request_connect(struct lanebus *bus, int64_t deadline)
{
    int64_t pause_ns = 0;
    int r;
    do
        r = meet_daemon(bus, deadline_after(bus->timeout_ns));
    while (daemon_is_absent(r) && pause_before_retry(deadline, &pause_ns));
    return r;
}

static int call_some_daemon(struct lanebus *bus, struct control_request *request,
                            struct control_reply *reply, int *fds, size_t fd_count,
                            int64_t deadline)
{
    bool may_be_done = false; /* by a daemon that died before it answered */
    bool is_removal =
        request->operation == CONTROL_DELETE || request->operation == CONTROL_UNSUBSCRIBE;
    for (int64_t pause_ns = 0;;) {
        int r = bus->is_connected ? 0 : meet_daemon(bus, deadline);
        uint64_t sent_before = bus->requests_sent;
        if (r == 0)
            r = packet_exchange(bus, request, reply, fds, fd_count, deadline);
        if (!daemon_is_absent(r))
            return r == -ENOENT && is_removal && may_be_done ? 0 : r;
        bus->is_connected = false;
        may_be_done |= bus->requests_sent != sent_before;
        if (request->operation == CONTROL_STOP && r == -ECONNREFUSED)
            return may_be_done ? 0 : r;
        if (!pause_before_retry(deadline, &pause_ns))
            return error_set(-ETIMEDOUT,
                             "the daemon of the bus in %s has gone, and none came back within %g s",
                             bus->directory, (double)bus->timeout_ns / NS_PER_S);
    }
}

int request_call(struct lanebus *bus, struct control_request *request, struct control_reply *reply,
                 int *fds, size_t fd_count)
{
    if (bus_is_inherited(bus))
        return error_forked();
    int64_t deadline = deadline_after(bus->timeout_ns); /* runs while other threads have the lock */
    pthread_mutex_lock(&bus->lock);
    int r = call_some_daemon(bus, request, reply, fds, fd_count, deadline);
    pthread_mutex_unlock(&bus->lock);
    return r;
}

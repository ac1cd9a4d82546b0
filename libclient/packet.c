#include "libclient/packet.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A close does not wait long for a daemon that is stopped. */
#define CLOSE_TIMEOUT_NS (10 * NS_PER_MS)

struct received_fds {
    int fds[CONTROL_FDS_MAX];
    size_t count;
};

static int daemon_gone(const struct lanebus *bus)
{
    return error_set(-ECONNRESET, "the daemon of the bus in %s has gone", bus->directory);
}

/* After a send or a receive failed: returns 0 when it is worth another try. */
static int wait_for_socket(const struct lanebus *bus, short events, int64_t deadline)
{
    if (errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN)
        return daemon_gone(bus);
    if (errno != EAGAIN && errno != EINTR)
        return error_from_errno("cannot talk to the daemon of the bus in %s: %m", bus->directory);
    int64_t left = deadline - lanebus_now();
    if (left <= 0)
        return packet_timed_out(bus);
    struct timespec timeout = timespec_from_ns(left);
    ppoll(&(struct pollfd){ bus->socket, events, 0 }, 1, &timeout, NULL);
    return 0;
}

static int send_request(struct lanebus *bus, struct control_request *request, int64_t deadline)
{
    request->preamble = CONTROL_PREAMBLE;
    int r = 0;
    while (r == 0 && send(bus->socket, request, sizeof *request, MSG_NOSIGNAL) < 0)
        r = wait_for_socket(bus, POLLOUT, deadline);
    return r;
}

/* One packet with no answer needs no lock. */
void packet_tell(struct lanebus *bus, enum control_operation operation, uint64_t attachment)
{
    struct control_request request = { .operation = operation, .attachment = attachment };
    char earlier_error[ERROR_TEXT_SIZE]; /* a close that cleans up must not hide the cause */
    memcpy(earlier_error, error_text(), sizeof earlier_error);
    if (send_request(bus, &request, deadline_after(CLOSE_TIMEOUT_NS)) < 0)
        error_format("%s", earlier_error);
}

static int receive_reply(struct lanebus *bus, struct control_reply *reply, struct received_fds *got,
                         int64_t deadline)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof got->fds)];
    struct msghdr packet = { .msg_iov = &(struct iovec){ reply, sizeof *reply },
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control };
    ssize_t size;
    while ((size = recvmsg(bus->socket, &packet, MSG_CMSG_CLOEXEC)) < 0) {
        /* A reset is reported once, ahead of what the daemon sent before it hung up. */
        int r = errno == ECONNRESET ? 0 : wait_for_socket(bus, POLLIN, deadline);
        if (r < 0)
            return r;
    }
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&packet);
    if (rights && rights->cmsg_type == SCM_RIGHTS) {
        got->count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(got->fds, CMSG_DATA(rights), got->count * sizeof(int));
    }

    if (size == 0)
        return daemon_gone(bus);
    if ((size_t)size >= sizeof reply->preamble && reply->preamble.version != CONTROL_VERSION)
        return error_set(-EPROTO,
                         "the daemon is lanebus %.27s with protocol %u, and this library is "
                         "lanebus %s with protocol %u",
                         reply->preamble.release, reply->preamble.version, LANEBUS_VERSION,
                         CONTROL_VERSION);
    if (size != sizeof *reply)
        return error_set(-EPROTO, "the daemon's answer has %zd bytes, not %zu", size,
                         sizeof *reply);
    return 0;
}

static int check_answer(const struct control_reply *reply, size_t fds_got, size_t fds_due)
{
    if (reply->status < 0)
        return error_set(reply->status, "%.*s", (int)sizeof reply->error, reply->error);
    if (fds_got != fds_due)
        return error_set(-EMFILE, "this process has no descriptors left (RLIMIT_NOFILE)");
    return 0;
}

int packet_exchange(struct lanebus *bus, struct control_request *request,
                    struct control_reply *reply, int *fds, size_t fd_count, int64_t deadline)
{
    request->serial = ++bus->serial;
    int r = send_request(bus, request, deadline);
    bus->requests_sent += r == 0;
    STOP_POINT(request_sent);
    if (r == -ECONNRESET) /* it may have said why */
        r = 0;
    while (r == 0) {
        struct received_fds got = { .count = 0 };
        r = receive_reply(bus, reply, &got, deadline);
        bool is_reply = r == 0;
        if (is_reply && (reply->serial == request->serial || reply->serial == CONTROL_REFUSAL) &&
            (r = check_answer(reply, got.count, fd_count)) == 0) {
            for (size_t i = 0; i < fd_count; i++)
                fds[i] = got.fds[i];
            return 0;
        }

        /* It is of no use, or it answers a call that timed out. */
        for (size_t i = 0; i < got.count; i++)
            close(got.fds[i]);
        if (is_reply && reply->attachment)
            packet_tell(bus, CONTROL_CLOSE, reply->attachment);
    }
    return r;
}

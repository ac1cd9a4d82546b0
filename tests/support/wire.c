#include "tests/support/wire.h"

#include "tests/support/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

int wire_connect(void)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof(address.sun_path), "%s/" CONTROL_SOCKET_NAME,
             getenv("LANEBUS_DIR"));
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    assert_system(fd);
    assert_system(connect(fd, (struct sockaddr *)&address, sizeof(address)));
    return fd;
}

struct control_request wire_request(enum control_operation operation, const char *channel)
{
    struct control_request request = { .preamble = CONTROL_PREAMBLE,
                                       .serial = 1,
                                       .operation = operation,
                                       .flags = CONTROL_MAY_CREATE };
    snprintf(request.name, sizeof(request.name), "%s", channel);
    return request;
}

void wire_send(int socket, const struct control_request *request)
{
    assert_system(send(socket, request, sizeof(*request), MSG_NOSIGNAL));
}

struct control_reply wire_receive(int socket, int fds[CONTROL_FDS_MAX])
{
    struct control_reply reply;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(CONTROL_FDS_MAX * sizeof(int))];
    struct msghdr packet = { .msg_iov = &(struct iovec){ &reply, sizeof(reply) },
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = fds ? sizeof(control) : 0 };
    assert_true(becomes_readable(socket, PATIENCE));
    assert_int_equal(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC), sizeof(reply));
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&packet);
    if (fds && rights)
        memcpy(fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    return reply;
}

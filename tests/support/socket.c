#include "tests/support/socket.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address_of(const struct fixture *fixture)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof(address.sun_path), "%.100s/socket", fixture->directory);
    return address;
}

static int new_socket(void)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    assert_system(fd);
    return fd;
}

int socket_connect(const struct fixture *fixture)
{
    struct sockaddr_un address = address_of(fixture);
    int fd = new_socket();
    assert_system(connect(fd, (struct sockaddr *)&address, sizeof(address)));
    return fd;
}

int socket_listen(const struct fixture *fixture)
{
    struct sockaddr_un address = address_of(fixture);
    int fd = new_socket();
    unlink(address.sun_path);
    assert_system(bind(fd, (struct sockaddr *)&address, sizeof(address)));
    assert_system(listen(fd, SOMAXCONN));
    return fd;
}

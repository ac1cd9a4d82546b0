#include "libclient/poller.h"

#include <stdlib.h>

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shm/random.h"

#define DRAIN_BATCH 16

/* More than a socket holds, so only a peer that floods it meets this. */
#define DRAIN_MAX 4096

static void close_resource(struct resource *resource)
{
    struct poller *poller = (struct poller *)resource;
    bus_remove(poller->bus, resource);
    if (poller->doorbell && !bus_is_inherited(poller->bus))
        unlink(doorbell_address(poller->bus->directory, poller->doorbell).sun_path);
    if (poller->fd >= 0)
        close(poller->fd);
    free(poller);
}

static int bind_socket(struct poller *poller)
{
    uint64_t doorbell;
    poller->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (poller->fd < 0)
        return error_from_errno("cannot make a socket: %m");
    int r = random_fill(&doorbell, sizeof doorbell);
    if (r < 0)
        return r;
    struct sockaddr_un address = doorbell_address(poller->bus->directory, doorbell);
    if (bind(poller->fd, (struct sockaddr *)&address, sizeof address) < 0)
        return error_from_errno("cannot make the socket %s: %m", address.sun_path);
    poller->doorbell = doorbell;
    STOP_POINT(poller_bound);
    /* Whatever the umask, for a peer may be another user. The folder keeps strangers out. */
    return chmod(address.sun_path, 0666) < 0
               ? error_from_errno("cannot open up the socket %s: %m", address.sun_path)
               : 0;
}

int poller_open(struct lanebus *bus, struct poller **out)
{
    struct poller *poller = *out = bus_new_resource(bus, sizeof *poller, close_resource);
    if (!poller)
        return error_no_memory();
    poller->resource.is_owned = true;
    poller->bus = bus;
    int r = bind_socket(poller);
    if (r < 0)
        poller_close(out);
    return r;
}

void poller_close(struct poller **poller)
{
    if (*poller)
        close_resource(&(*poller)->resource);
    *poller = NULL;
}

void poller_wake(const struct poller *poller)
{
    /* From its own socket, whose buffer no other poller can fill. */
    int saved_errno = errno;
    doorbell_send(&(struct doorbell_sender){ poller->fd, poller->bus->directory }, poller->doorbell,
                  NO_COOKIE);
    errno = saved_errno;
}

void poller_ring(struct poller *poller)
{
    if (!poller->is_rung)
        poller_wake(poller);
    poller->is_rung = true;
}

bool poller_has_only_its_ring(struct poller *poller)
{
    uint32_t cookie;
    int past_first = sizeof cookie;
    if (poller->is_rung && !poller->peeks_past_ring)
        poller->peeks_past_ring =
            setsockopt(poller->fd, SOL_SOCKET, SO_PEEK_OFF, &past_first, sizeof past_first) == 0;
    return poller->peeks_past_ring && recv(poller->fd, &cookie, sizeof cookie, MSG_PEEK) < 0;
}

size_t poller_drain(struct poller *poller, void (*on_cookie)(void *context, uint32_t cookie),
                    void *context)
{
    uint32_t cookies[DRAIN_BATCH];
    struct iovec parts[DRAIN_BATCH];
    struct mmsghdr datagrams[DRAIN_BATCH];
    for (int i = 0; i < DRAIN_BATCH; i++) {
        parts[i] = (struct iovec){ &cookies[i], sizeof cookies[i] };
        datagrams[i].msg_hdr = (struct msghdr){ .msg_iov = &parts[i], .msg_iovlen = 1 };
    }

    size_t total = 0;
    for (int count = DRAIN_BATCH; count == DRAIN_BATCH && total < DRAIN_MAX;) {
        count = recvmmsg(poller->fd, datagrams, DRAIN_BATCH, 0, NULL);
        for (int i = 0; i < count; i++, total++)
            if (on_cookie && datagrams[i].msg_len == sizeof *cookies)
                on_cookie(context, cookies[i]);
    }
    STOP_POINT(poller_drained);
    poller->is_rung = poller->peeks_past_ring = false;
    return total;
}

size_t poller_measure_capacity(struct poller *poller)
{
    /* It depends on a sysctl of the network namespace. A socket is not held to it by itself. */
    struct doorbell_sender other;
    struct sockaddr_un address = doorbell_address(poller->bus->directory, poller->doorbell);
    size_t count = 0;
    poller_drain(poller, NULL, NULL);
    if (doorbell_sender_open(&other, poller->bus->directory) == 0)
        while (count < DRAIN_MAX &&
               sendto(other.fd, "", 0, 0, (struct sockaddr *)&address, sizeof address) == 0)
            count++;
    doorbell_sender_close(&other);
    return count;
}

#include "shm/doorbell.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define GENERATION (DOORBELL_RUNG << 1)

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int doorbell_sender_open(struct doorbell_sender *sender, const char *directory)
{
    *sender = (struct doorbell_sender){ open_socket(), directory };
    return sender->fd < 0 ? error_from_errno("cannot make a socket: %m") : 0;
}

void doorbell_sender_close(struct doorbell_sender *sender)
{
    if (sender->fd >= 0)
        close(sender->fd);
    sender->fd = -1;
}

struct sockaddr_un doorbell_address(const char *directory, uint64_t doorbell)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    char *digit = stpcpy(stpcpy(address.sun_path, directory), "/" DOORBELL_FOLDER "/");
    for (int shift = 60; shift >= 0; shift -= 4)
        *digit++ = "0123456789abcdef"[doorbell >> shift & 15];
    return address;
}

static bool was_refused_for_now(int fd, const struct sockaddr_un *address, uint32_t cookie)
{
    return sendto(fd, &cookie, sizeof cookie, MSG_NOSIGNAL, (const struct sockaddr *)address,
                  sizeof *address) < 0 &&
           (errno == EAGAIN || errno == ENOBUFS || errno == ENOMEM);
}

bool doorbell_send(const struct doorbell_sender *sender, uint64_t doorbell, uint32_t cookie)
{
    struct sockaddr_un address = doorbell_address(sender->directory, doorbell);
    if (!was_refused_for_now(sender->fd, &address, cookie))
        return true;
    /* Datagrams that other pollers have not read count against the socket that sent them. */
    int fresh = open_socket();
    if (fresh < 0)
        return false;
    bool is_out = !was_refused_for_now(fresh, &address, cookie) || errno == EAGAIN;
    close(fresh);
    return is_out;
}

void doorbell_connect(struct arm *arm, uint64_t doorbell, uint32_t cookie)
{
    store_relaxed(&arm->doorbell, doorbell);
    store_relaxed(&arm->cookie, cookie);
}

static void set_lanes(struct arm *arm, uint32_t lanes)
{
    store_release(&arm->word, (load_relaxed(&arm->word) / GENERATION + 1) * GENERATION | lanes);
}

void doorbell_arm(struct bell *bell, struct arm *arm, uint32_t lanes)
{
    set_lanes(arm, lanes);
    STOP_POINT(doorbell_half_armed);
    uint32_t polled = load_relaxed(&bell->polled);
    while (!atomic_compare_exchange_weak(&bell->polled, &polled, (polled + GENERATION) | lanes)) {
    }
    full_fence(); /* [asleep] partner: bell_ring() */
    STOP_POINT(doorbell_armed);
    fencing_restore(&bell->fencing);
}

void doorbell_disarm(struct arm *arm)
{
    set_lanes(arm, 0);
}

/* Returns the lanes for which it stays armed. */
static uint32_t ring_one(const struct channel *channel, struct arm *arm, uint32_t lanes)
{
    uint32_t word = load_acquire(&arm->word);
    if (!(word & lanes))
        return word & ALL_LANES;
    /* If it was armed again, its owner looks afterwards, and has set the bell's lanes anew. If a
     * peer has marked it, that peer may halt before it sends. */
    uint32_t rung = word | DOORBELL_RUNG;
    if (!atomic_compare_exchange_strong(&arm->word, &word, rung) && word != rung)
        return word & ALL_LANES;
    STOP_POINT(doorbell_marked);
    if (!doorbell_send(channel->doorbells, load_relaxed(&arm->doorbell),
                       load_relaxed(&arm->cookie)))
        return rung & ALL_LANES;
    STOP_POINT(doorbell_sent);
    word = rung;
    if (atomic_compare_exchange_strong(&arm->word, &word, rung & ~ALL_LANES))
        return 0;
    return word & ALL_LANES;
}

void doorbell_ring_armed(const struct channel *channel, struct bell *bell, uint32_t lanes)
{
    bool for_room = bell == &channel->signals->room;
    struct arm *arms = for_room ? channel->producer_arms : channel->consumer_arms;
    uint32_t polled = load_acquire(&bell->polled), still_armed = 0;
    uint32_t count = for_room ? channel_producer_slots(channel) : channel_consumer_slots(channel);
    for (uint32_t i = 0; i < count; i++)
        still_armed |= ring_one(channel, &arms[i], lanes);
    STOP_POINT(doorbells_rung);
    atomic_compare_exchange_strong(&bell->polled, &polled, (polled & ~ALL_LANES) | still_armed);
}

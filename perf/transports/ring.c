/* perf/transports/ring.c: the floor: a bare ring of equal slots, with no QoS and no safety.
 * A slot is a payload, then a word that holds the slot's position + 1 once the payload is written.
 * Producers in one order share a ring and draw positions from a counter; in any order each has a
 * ring of its own. Every consumer publishes how far it has read, now and then. */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "perf/memory.h"
#include "perf/transport.h"

/* Past a core's own cache, so that neither end pulls lines out of the other's; within the last. */
#define MIN_BYTES (6 << 20)
/* Also how many times in a lap a consumer publishes its position. */
#define MIN_SLOTS 8

struct ring_shared {
    _Alignas(128) _Atomic uint64_t next_position;
    _Alignas(128) atomic_uint sleeping;
    struct {
        _Alignas(128) _Atomic uint64_t position;
    } read[MAX_CONSUMERS];
    _Alignas(128) unsigned char slots[];
};

struct ring {
    struct ring_shared *shared;
    size_t stride, mark_offset, slot_count;
    uint64_t position;
};

struct sender {
    struct link link;
    struct ring ring;
    uint64_t limit; /* positions below it are known to be free */
};

struct receiver {
    struct link link;
    unsigned ring_count, turn;
    struct ring rings[MAX_PRODUCERS];
};

static size_t mapping_size(const struct ring *ring)
{
    return sizeof *ring->shared + ring->slot_count * ring->stride;
}

static struct ring map_ring(const struct link *link, unsigned index)
{
    struct ring ring = { .mark_offset = round_up(link->shape.size, sizeof(uint64_t)) };
    /* Packed slots stream faster; a lone message arrives sooner on cache lines of its own. */
    size_t alignment = link->shape.waiting == WAIT_BEST ? sizeof(uint64_t) : CACHE_LINE;
    ring.stride = round_up(ring.mark_offset + sizeof(uint64_t), alignment);
    ring.slot_count = MIN_SLOTS;
    while (ring.slot_count * ring.stride < MIN_BYTES)
        ring.slot_count *= 2;

    char *path = format("%s/%s-%u", link->directory, link->name, index);
    size_t size = mapping_size(&ring);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || fallocate(fd, 0, 0, (off_t)size) < 0)
        err(EXIT_FAILURE, "cannot make %s", path);
    ring.shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (ring.shared == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", path);
    close(fd);
    free(path);
    return ring;
}

static unsigned char *slot_at(const struct ring *ring, uint64_t position)
{
    return ring->shared->slots + (position & (ring->slot_count - 1)) * ring->stride;
}

static _Atomic uint64_t *mark_at(const struct ring *ring, uint64_t position)
{
    return (_Atomic uint64_t *)(slot_at(ring, position) + ring->mark_offset);
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->link = *link;
    sender->ring = map_ring(link, link->shape.any_order ? link->index : 0);
    return sender;
}

static void await_room(struct sender *sender, uint64_t position)
{
    for (;; link_idle(&sender->link)) {
        uint64_t slowest = UINT64_MAX;
        for (unsigned i = 0; i < sender->link.shape.consumers; i++) {
            uint64_t read = sender->ring.shared->read[i].position;
            slowest = MIN(slowest, read);
        }
        sender->limit = slowest + sender->ring.slot_count;
        if (position < sender->limit)
            return;
    }
}

static void wake_sleepers(struct ring_shared *shared)
{
    /* [sleep] fence; partner: the one in sleep_until_filled(). */
    atomic_thread_fence(memory_order_seq_cst);
    if (shared->sleeping) {
        shared->sleeping = 0;
        syscall(SYS_futex, &shared->sleeping, FUTEX_WAKE, MAX_CONSUMERS, NULL, NULL, 0);
    }
}

/* Inlined, so that the plain ring pays nothing for the choice. */
__attribute__((always_inline)) static inline void
send_all(struct sender *sender, struct tally *tally, size_t count, bool reads_clock)
{
    /* Copies, which can stay in registers while payloads are stored. */
    struct ring ring = sender->ring;
    const bool contended = sender->link.shape.producers > 1 && !sender->link.shape.any_order;
    const bool blocking = sender->link.shape.waiting == WAIT_BLOCK;

    for (; count > 0; count--) {
        uint64_t position = contended ? ring.shared->next_position++ : ring.position++;
        if (position >= sender->limit)
            await_room(sender, position);
        if (reads_clock)
            clock_gettime(CLOCK_REALTIME_COARSE, &(struct timespec){ 0 });
        payload_write(tally, slot_at(&ring, position));
        atomic_store_explicit(mark_at(&ring, position), position + 1, memory_order_release);
        if (blocking)
            wake_sleepers(ring.shared);
    }
    sender->ring.position = ring.position;
}

static void send_messages(struct sender *sender, struct tally *tally, size_t count)
{
    if (sender->link.shape.reads_clock)
        send_all(sender, tally, count, true);
    else
        send_all(sender, tally, count, false);
}

static void close_sender(struct sender *sender)
{
    munmap(sender->ring.shared, mapping_size(&sender->ring));
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->link = *link;
    receiver->ring_count = link->shape.any_order ? link->shape.producers : 1;
    for (unsigned i = 0; i < receiver->ring_count; i++)
        receiver->rings[i] = map_ring(link, i);
    return receiver;
}

static bool is_filled(const struct ring *ring)
{
    uint64_t mark = atomic_load_explicit(mark_at(ring, ring->position), memory_order_acquire);
    return mark == ring->position + 1;
}

static void sleep_until_filled(const struct ring *ring)
{
    atomic_store_explicit(&ring->shared->sleeping, 1, memory_order_relaxed);
    /* [sleep] fence; partner: the one in wake_sleepers(). */
    atomic_thread_fence(memory_order_seq_cst);
    if (!is_filled(ring))
        syscall(SYS_futex, &ring->shared->sleeping, FUTEX_WAIT, 1, NULL, NULL, 0);
}

/* Reads up to `count` messages that wait, and returns how many. */
static size_t drain(struct ring *source, unsigned consumer, struct tally *tally, size_t count)
{
    struct ring ring = *source;
    size_t taken = 0;
    for (; taken < count && is_filled(&ring); taken++) {
        payload_read(tally, slot_at(&ring, ring.position), tally->size);
        if ((++ring.position & (ring.slot_count / MIN_SLOTS - 1)) == 0)
            atomic_store_explicit(&ring.shared->read[consumer].position, ring.position,
                                  memory_order_release);
    }
    source->position = ring.position;
    return taken;
}

/* Moves the turn to a ring that holds a message. */
static void await_message(struct receiver *receiver)
{
    for (;;) {
        for (unsigned i = 0; i < receiver->ring_count; i++) {
            if (++receiver->turn == receiver->ring_count)
                receiver->turn = 0;
            const struct ring *ring = &receiver->rings[receiver->turn];
            __builtin_prefetch(slot_at(ring, ring->position)); /* beside the mark, not after it */
            if (is_filled(ring))
                return;
        }
        if (receiver->link.shape.waiting == WAIT_BLOCK && receiver->ring_count == 1)
            sleep_until_filled(&receiver->rings[0]);
        else
            link_idle(&receiver->link);
    }
}

static void receive_messages(struct receiver *receiver, struct tally *tally, size_t count)
{
    while (count > 0) {
        await_message(receiver);
        count -= drain(&receiver->rings[receiver->turn], receiver->link.index, tally, count);
        if (count > 0 && !receiver->link.crowded) /* let the producer get ahead again */
            link_idle(&receiver->link);
    }
}

static void close_receiver(struct receiver *receiver)
{
    for (unsigned i = 0; i < receiver->ring_count; i++)
        munmap(receiver->rings[i].shared, mapping_size(&receiver->rings[i]));
    free(receiver);
}

const struct transport ring_transport = {
    .topologies = ANY_TOPOLOGY,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_messages,
    .receive = receive_messages,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
};

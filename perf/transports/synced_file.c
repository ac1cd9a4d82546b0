/* perf/transports/synced_file.c: the floor of a persistent send: one wake-up each way around a
 * write and an fdatasync in another process. The file holds bare payloads, which the consumer reads
 * once their sends have returned. */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf/folders.h"
#include "perf/memory.h"
#include "perf/process.h"
#include "perf/transport.h"

/* How much is written beforehand, and then overwritten in laps. It holds several bursts. */
#define LAP_BYTES (2 << 20)
#define PAGE      4096
#define MAX_SIZE  (LAP_BYTES / 4)

enum turn { TURN_WRITER, TURN_SENDER }; /* a new mailbox waits for the writer to get ready */

struct mailbox {
    atomic_uint turn;
    _Alignas(CACHE_LINE) unsigned char payload[MAX_SIZE];
};

struct sender {
    struct mailbox *mailbox;
};

struct receiver {
    struct shape shape;
    int fd;
    uint64_t taken;
    void *payload;
};

static void check(bool succeeded, const char *step)
{
    if (!succeeded)
        err(EXIT_FAILURE, "synced file: %s", step);
}

static int open_file(const char *directory, const char *name)
{
    char *path = format("%s/%s", directory, name);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    check(fd >= 0, path);
    free(path);
    return fd;
}

static int open_payloads(const char *directory)
{
    return open_file(directory, DISK_LINK "/payloads");
}

static struct mailbox *map_mailbox(const char *directory)
{
    int fd = open_file(directory, "mailbox");
    check(ftruncate(fd, sizeof(struct mailbox)) == 0, "ftruncate");
    struct mailbox *mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    check(mailbox != MAP_FAILED, "mmap");
    close(fd);
    return mailbox;
}

static void await_turn(struct mailbox *mailbox, enum turn own)
{
    for (unsigned turn; (turn = mailbox->turn) != own;)
        syscall(SYS_futex, &mailbox->turn, FUTEX_WAIT, turn, NULL, NULL, 0);
}

static void hand_over(struct mailbox *mailbox, enum turn own, enum turn other)
{
    mailbox->turn = other;
    syscall(SYS_futex, &mailbox->turn, FUTEX_WAKE, 1, NULL, NULL, 0);
    await_turn(mailbox, own);
}

static off_t offset_of(const struct shape *shape, uint64_t number)
{
    return (off_t)((shape->overwrite ? number % (LAP_BYTES / shape->size) : number) * shape->size);
}

/* Page by page: one large write may get large folios, of which each sync would write a
 * whole one. */
static void write_lap(int fd)
{
    static const char zeros[PAGE];
    for (off_t offset = 0; offset < LAP_BYTES; offset += PAGE)
        check(pwrite(fd, zeros, PAGE, offset) == PAGE, "write");
    check(fsync(fd) == 0, "fsync");
}

static _Noreturn void serve(const char *directory, const struct shape *shape)
{
    struct mailbox *mailbox = map_mailbox(directory);
    int fd = open_payloads(directory);
    if (shape->overwrite)
        write_lap(fd);
    for (uint64_t number = 0;; number++) {
        hand_over(mailbox, TURN_WRITER, TURN_SENDER);
        ssize_t written = pwrite(fd, mailbox->payload, shape->size, offset_of(shape, number));
        check(written == (ssize_t)shape->size, "write");
        check(fdatasync(fd) == 0, "fdatasync");
    }
}

/* The writer is a daemon, so that it is placed on the CPUs as those of the other entrants are. */
static pid_t start(const char *directory, const struct shape *shape)
{
    pid_t pid = process_fork(SIGTERM);
    if (pid == 0)
        serve(directory, shape);
    return pid;
}

static struct sender *open_sender(const struct link *link)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->mailbox = map_mailbox(link->directory);
    await_turn(sender->mailbox, TURN_SENDER);
    return sender;
}

static void send_jobs(struct sender *sender, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        payload_write(tally, sender->mailbox->payload);
        hand_over(sender->mailbox, TURN_SENDER, TURN_WRITER);
    }
}

static void close_sender(struct sender *sender)
{
    munmap(sender->mailbox, sizeof *sender->mailbox);
    free(sender);
}

static struct receiver *open_receiver(const struct link *link)
{
    struct receiver *receiver = allocate(sizeof *receiver);
    receiver->shape = link->shape;
    receiver->fd = open_payloads(link->directory);
    receiver->payload = allocate(link->shape.size);
    return receiver;
}

static void receive_jobs(struct receiver *receiver, struct tally *tally, size_t count)
{
    for (; count > 0; count--) {
        ssize_t size = pread(receiver->fd, receiver->payload, tally->size,
                             offset_of(&receiver->shape, receiver->taken++));
        check(size >= 0, "read");
        payload_read_job(tally, receiver->payload, (size_t)size);
    }
}

static void close_receiver(struct receiver *receiver)
{
    close(receiver->fd);
    free(receiver->payload);
    free(receiver);
}

const struct transport synced_file_transport = {
    .max_size = MAX_SIZE,
    .start = start,
    .open_receiver = open_receiver,
    .open_sender = open_sender,
    .send = send_jobs,
    .receive = receive_jobs,
    .close_sender = close_sender,
    .close_receiver = close_receiver,
};

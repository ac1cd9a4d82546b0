/* The event loop on io_uring: one system call a turn arms every poll and waits. */
#include <liburing.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "daemon/log.h"
#include "daemon/loop.h"
#include "shm/base.h"

#define RING_ENTRIES 256

/* A poll in flight. It outlives a forgotten watch, until the kernel has finished with it. */
struct poll {
    struct watch *watch;
    LIST_ENTRY(poll) link;
};

struct uring_loop {
    struct loop loop;
    struct io_uring ring;
    LIST_HEAD(, poll) polls;
    struct poll *calling; /* not in flight, because its callback runs */
};

static struct io_uring_sqe *next_sqe(struct uring_loop *uring)
{
    struct io_uring_sqe *sqe;
    while (!(sqe = io_uring_get_sqe(&uring->ring)))
        io_uring_submit(&uring->ring);
    return sqe;
}

/* One shot at a time gives the same level-triggered behaviour as epoll. */
static void arm(struct uring_loop *uring, struct poll *poll)
{
    struct io_uring_sqe *sqe = next_sqe(uring);
    io_uring_prep_poll_add(sqe, poll->watch->fd, POLLIN);
    io_uring_sqe_set_data(sqe, poll);
}

static int start_watching(struct loop *loop, struct watch *watch)
{
    struct uring_loop *uring = (struct uring_loop *)loop;
    struct poll *poll = malloc(sizeof *poll);
    if (!poll)
        return daemon_out_of_memory();
    poll->watch = watch;
    watch->token = poll;
    LIST_INSERT_HEAD(&uring->polls, poll, link);
    arm(uring, poll);
    return 0;
}

static void stop_watching(struct loop *loop, struct watch *watch)
{
    struct uring_loop *uring = (struct uring_loop *)loop;
    struct poll *poll = watch->token;
    poll->watch = NULL;
    if (poll == uring->calling)
        return;
    struct io_uring_sqe *sqe = next_sqe(uring);
    io_uring_prep_cancel(sqe, poll, 0);
    io_uring_sqe_set_data(sqe, NULL);
    io_uring_submit(&uring->ring); /* now, since the poll keeps the descriptor's file open */
}

static void complete(struct uring_loop *uring, struct poll *poll)
{
    uring->calling = poll;
    if (poll->watch)
        poll->watch->on_readable(poll->watch);
    uring->calling = NULL;
    if (poll->watch) {
        arm(uring, poll);
    } else {
        LIST_REMOVE(poll, link);
        free(poll);
    }
}

static int turn(struct loop *loop, int64_t timeout_ns)
{
    struct uring_loop *uring = (struct uring_loop *)loop;
    struct __kernel_timespec timeout = { timeout_ns / NS_PER_S, timeout_ns % NS_PER_S };
    struct io_uring_cqe *cqe;
    int r = io_uring_submit_and_wait_timeout(&uring->ring, &cqe, 1, &timeout, NULL);
    if (r < 0 && r != -ETIME && r != -EINTR && r != -EBUSY)
        return error_set(r, "io_uring_enter: %s", strerror(-r));

    for (unsigned ready = io_uring_cq_ready(&uring->ring);
         ready > 0 && io_uring_peek_cqe(&uring->ring, &cqe) == 0; ready--) {
        struct poll *poll = io_uring_cqe_get_data(cqe);
        io_uring_cqe_seen(&uring->ring, cqe);
        if (poll)
            complete(uring, poll);
    }
    return 0;
}

static void close_loop(struct loop *loop)
{
    struct uring_loop *uring = (struct uring_loop *)loop;
    io_uring_queue_exit(&uring->ring);
    for (struct poll *next = LIST_FIRST(&uring->polls), *poll; (poll = next);) {
        next = LIST_NEXT(poll, link);
        free(poll);
    }
    free(uring);
}

int loop_open_uring(struct loop **loop)
{
    static const struct loop_backend backend = { "io_uring",    true, start_watching,
                                                 stop_watching, turn, close_loop };
    struct uring_loop *uring = calloc(1, sizeof *uring);
    if (!uring)
        return daemon_out_of_memory();
    int r = io_uring_queue_init(RING_ENTRIES, &uring->ring, 0);
    if (r < 0) {
        free(uring);
        return error_set(r, "this host refuses io_uring: %s", strerror(-r));
    }
    uring->loop.backend = &backend;
    *loop = &uring->loop;
    return 0;
}

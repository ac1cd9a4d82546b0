/* The event loop on epoll. */
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "daemon/log.h"
#include "daemon/loop.h"
#include "shm/base.h"

struct epoll_loop {
    struct loop loop;
    int fd;
    int ready_count;
    struct epoll_event ready[64];
};

static int start_watching(struct loop *loop, struct watch *watch)
{
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = watch };
    if (epoll_ctl(((struct epoll_loop *)loop)->fd, EPOLL_CTL_ADD, watch->fd, &event) < 0)
        return error_from_errno("epoll_ctl: %m");
    watch->token = loop;
    return 0;
}

static void stop_watching(struct loop *loop, struct watch *watch)
{
    struct epoll_loop *epoll = (struct epoll_loop *)loop;
    epoll_ctl(epoll->fd, EPOLL_CTL_DEL, watch->fd, NULL);
    for (int i = 0; i < epoll->ready_count; i++)
        if (epoll->ready[i].data.ptr == watch)
            epoll->ready[i].data.ptr = NULL;
}

static int turn(struct loop *loop, int64_t timeout_ns)
{
    struct epoll_loop *epoll = (struct epoll_loop *)loop;
    int timeout_ms = (int)MIN(timeout_ns / NS_PER_MS + (timeout_ns > 0), INT_MAX);
    epoll->ready_count = epoll_wait(epoll->fd, epoll->ready, COUNT_OF(epoll->ready), timeout_ms);
    if (epoll->ready_count < 0 && errno != EINTR)
        return error_from_errno("epoll_wait: %m");
    for (int i = 0; i < epoll->ready_count; i++) {
        struct watch *watch = epoll->ready[i].data.ptr;
        if (watch)
            watch->on_readable(watch);
    }
    epoll->ready_count = 0;
    return 0;
}

static void close_loop(struct loop *loop)
{
    close(((struct epoll_loop *)loop)->fd);
    free(loop);
}

int loop_open_epoll(struct loop **loop)
{
    static const struct loop_backend backend = { "epoll",       false, start_watching,
                                                 stop_watching, turn,  close_loop };
    struct epoll_loop *epoll = malloc(sizeof *epoll);
    if (!epoll)
        return daemon_out_of_memory();
    *epoll = (struct epoll_loop){ .loop = { &backend }, .fd = epoll_create1(EPOLL_CLOEXEC) };
    if (epoll->fd < 0) {
        int r = error_from_errno("epoll_create1: %m");
        free(epoll);
        return r;
    }
    *loop = &epoll->loop;
    return 0;
}

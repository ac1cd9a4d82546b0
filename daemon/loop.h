/* The event loop: calls back when a descriptor is readable. It runs on io_uring, or on epoll where
 * the host refuses that, as container runtimes do by default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lanebusd.h"

/* Lives in its owner until loop_forget(). A callback may forget any watch, its own included. */
struct watch {
    int fd;
    void (*on_readable)(struct watch *watch);
    void *owner;
    void *token; /* the backend's */
};

struct loop;

struct loop_backend {
    const char *name;
    bool is_uring;
    int (*watch)(struct loop *loop, struct watch *watch);
    void (*forget)(struct loop *loop, struct watch *watch);
    int (*turn)(struct loop *loop, int64_t timeout_ns); /* waits once, and calls back */
    void (*close)(struct loop *loop);
};

/* The first member of each backend's own struct. */
struct loop {
    const struct loop_backend *backend;
};

int loop_open_uring(struct loop **loop);
int loop_open_epoll(struct loop **loop);

static inline int loop_open(enum lanebusd_io kind, struct loop **loop)
{
    int r = kind == LANEBUSD_IO_EPOLL ? -1 : loop_open_uring(loop);
    return r < 0 && kind != LANEBUSD_IO_URING ? loop_open_epoll(loop) : r;
}

static inline int loop_watch(struct loop *loop, struct watch *watch)
{
    return loop->backend->watch(loop, watch);
}

/* Accepts a watch that is not in the loop. */
static inline void loop_forget(struct loop *loop, struct watch *watch)
{
    if (watch->token)
        loop->backend->forget(loop, watch);
    watch->token = 0;
}

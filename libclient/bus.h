/* A connection to the daemon. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "shm/control.h"
#include "shm/doorbell.h"

/* Whatever a bus closes if its user has not. */
struct resource {
    void (*close)(struct resource *resource);
    bool is_owned; /* by another resource, which closes it */
    LIST_ENTRY(resource) link;
};

LIST_HEAD(resource_list, resource);

struct lanebus {
    pthread_mutex_t lock; /* held from a request to its reply */
    int socket;
    uint64_t serial, requests_sent;
    bool is_connected;
    _Atomic bool is_shared; /* between users */
    bool is_implicit;       /* its folder was not named */
    uint64_t client;        /* its id, the same for every daemon */
    void *presence;         /* a mapping that holds the lock by which they know that it lives */

    pthread_mutex_t resources_lock; /* apart, so that a close never waits for the daemon */
    struct resource_list listeners; /* closed first, since a callback may use any of the others */
    struct resource_list resources;

    struct doorbell_sender doorbells;
    int64_t timeout_ns;
    bool has_membarrier;
    bool *is_original; /* in a page that a forked child sees as zeros */
    char directory[PATH_MAX];
};

void bus_add(struct lanebus *bus, struct resource_list *list, struct resource *resource);
void bus_remove(struct lanebus *bus, struct resource *resource);

/* Adds a zeroed struct that starts with a struct resource. NULL if there is no memory. */
void *bus_new_resource(struct lanebus *bus, size_t size, void (*closer)(struct resource *resource));

/* Private memory that reads as zeros in a forked child, so its handles need no other check. */
int map_wiped_on_fork(size_t size, void **memory);

#define error_forked()                                                                             \
    error_set(-ECHILD, "this handle was opened before a fork; the child must connect for itself")

static inline bool bus_is_inherited(const struct lanebus *bus)
{
    return bus->is_original && !*bus->is_original;
}

/* Sleeps before another try, a little longer each time. False once the deadline has passed. */
bool pause_before_retry(int64_t deadline, int64_t *pause_ns);

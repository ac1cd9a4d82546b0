#include "libclient/bus.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libclient/options.h"
#include "libclient/request.h"
#include "shm/bus_folder.h"

#define DEFAULT_TIMEOUT_NS (10 * NS_PER_S)
#define FIRST_PAUSE_NS     (200 * NS_PER_US)
#define LONGEST_PAUSE_NS   (50 * NS_PER_MS)

int64_t lanebus_now(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

bool pause_before_retry(int64_t deadline, int64_t *pause_ns)
{
    int64_t now = lanebus_now();
    if (now >= deadline)
        return false;
    *pause_ns = MIN(MAX(2 * *pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
    struct timespec until = timespec_from_ns(MIN(now + *pause_ns, deadline));
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    return true;
}

int map_wiped_on_fork(size_t size, void **memory)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return error_from_errno("cannot map %zu bytes: %m", size);
    *memory = mapped;
    return madvise(mapped, size, MADV_WIPEONFORK) < 0 ? error_from_errno("MADV_WIPEONFORK: %m") : 0;
}

static int bus_open(struct lanebus *bus, const struct lanebus_options *given)
{
    struct lanebus_options options;
    int r = sized_read(&options, sizeof options, given, "lanebus_options");
    if (r == 0)
        r = options_check_timeout("timeout_ns", options.timeout_ns);
    if (r == 0)
        r = options_check_timeout("wait_ns", options.wait_ns);
    if (r == 0)
        r = bus_folder_find(options.directory, bus->directory, &bus->is_implicit);
    if (r == 0)
        r = map_wiped_on_fork(sizeof(bool), (void **)&bus->is_original);
    if (bus->is_original)
        *bus->is_original = true;
    if (r < 0)
        return r;
    bus->timeout_ns = options.timeout_ns ? options.timeout_ns : DEFAULT_TIMEOUT_NS;
    bus->has_membarrier = fencing_can_join();
    r = doorbell_sender_open(&bus->doorbells, bus->directory);
    return r < 0 ? r : request_connect(bus, deadline_after(options.wait_ns));
}

int lanebus_connect(const struct lanebus_options *options, struct lanebus **bus)
{
    *bus = malloc(sizeof **bus);
    if (!*bus)
        return error_no_memory();
    **bus = (struct lanebus){ .lock = PTHREAD_MUTEX_INITIALIZER,
                              .doorbells.fd = -1,
                              .resources_lock = PTHREAD_MUTEX_INITIALIZER,
                              .socket = -1 };
    int r = bus_open(*bus, options);
    if (r < 0)
        lanebus_close(bus);
    return r;
}

/* A forked child has one thread, and the lock may have been taken by another of its parent's. */
static void lock_resources(struct lanebus *bus, int (*change)(pthread_mutex_t *))
{
    if (!bus_is_inherited(bus))
        change(&bus->resources_lock);
}

void bus_add(struct lanebus *bus, struct resource_list *list, struct resource *resource)
{
    lock_resources(bus, pthread_mutex_lock);
    LIST_INSERT_HEAD(list, resource, link);
    lock_resources(bus, pthread_mutex_unlock);
}

void bus_remove(struct lanebus *bus, struct resource *resource)
{
    lock_resources(bus, pthread_mutex_lock);
    LIST_REMOVE(resource, link);
    lock_resources(bus, pthread_mutex_unlock);
}

void *bus_new_resource(struct lanebus *bus, size_t size, void (*closer)(struct resource *resource))
{
    struct resource *resource = calloc(1, size);
    if (resource) {
        resource->close = closer;
        bus_add(bus, &bus->resources, resource);
    }
    return resource;
}

static void close_all(struct lanebus *bus, struct resource_list *list)
{
    struct resource_list owned = LIST_HEAD_INITIALIZER(owned);
    for (struct resource *resource; (resource = LIST_FIRST(list));) {
        /* In a forked child an owner's handle is wiped, so it closes nothing but itself. */
        if (resource->is_owned && !bus_is_inherited(bus)) {
            bus_remove(bus, resource);
            bus_add(bus, &owned, resource);
        } else {
            resource->close(resource);
        }
    }
}

void lanebus_close(struct lanebus **bus)
{
    if (!bus || !*bus)
        return;
    close_all(*bus, &(*bus)->listeners);
    close_all(*bus, &(*bus)->resources);
    doorbell_sender_close(&(*bus)->doorbells);
    if ((*bus)->socket >= 0)
        close((*bus)->socket);
    if ((*bus)->presence && !bus_is_inherited(*bus))
        munmap((*bus)->presence, 1);
    if ((*bus)->is_original)
        munmap((*bus)->is_original, sizeof(bool));
    free(*bus);
    *bus = NULL;
}

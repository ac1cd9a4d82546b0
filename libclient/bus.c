#include "libclient/bus.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libclient/options.h"
#include "libclient/request.h"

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

static void disconnect(struct lanebus *bus)
{
    if (bus->socket >= 0)
        close(bus->socket);
    bus->socket = -1;
}

static int connect_socket(struct lanebus *bus)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%.100s/" CONTROL_SOCKET_NAME,
             bus->directory);
    bus->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bus->socket < 0)
        return error_from_errno("cannot make a socket: %m");

    int64_t deadline = deadline_after(bus->timeout_ns), pause_ns = 0;
    while (connect(bus->socket, (struct sockaddr *)&address, sizeof address) < 0) {
        if (errno == ENOENT || errno == ECONNREFUSED)
            return error_set(-ECONNREFUSED, "no daemon runs on the bus in %s; start lanebusd",
                             bus->directory);
        if (errno != EAGAIN) /* its queue of connections is full */
            return error_from_errno("cannot connect to %s: %m", address.sun_path);
        if (!pause_before_retry(deadline, &pause_ns))
            return request_timed_out(bus);
    }
    return 0;
}

static int meet_daemon(struct lanebus *bus, bool is_implicit)
{
    struct control_reply reply;
    int r = connect_socket(bus);
    if (r == 0 && is_implicit)
        r = control_check_private(bus->directory);
    if (r == 0)
        r = request_call(bus, &(struct control_request){ .operation = CONTROL_HELLO }, &reply, NULL,
                         0);
    if (r < 0)
        disconnect(bus);
    return r;
}

static int bus_open(struct lanebus *bus, const struct lanebus_options *given)
{
    struct lanebus_options options;
    bool is_implicit = false;
    int r = options_read(&options, sizeof options, given, "lanebus_options");
    if (r == 0)
        r = options_check_timeout("timeout_ns", options.timeout_ns);
    if (r == 0)
        r = options_check_timeout("wait_ns", options.wait_ns);
    if (r == 0)
        r = control_directory(options.directory, bus->directory, &is_implicit);
    if (r == 0)
        r = map_wiped_on_fork(sizeof(bool), (void **)&bus->is_original);
    if (bus->is_original)
        *bus->is_original = true;
    if (r < 0)
        return r;
    bus->timeout_ns = options.timeout_ns ? options.timeout_ns : DEFAULT_TIMEOUT_NS;
    bus->has_membarrier = fencing_can_join();
    r = doorbell_sender_open(&bus->doorbells, bus->directory);
    if (r < 0)
        return r;

    int64_t deadline = deadline_after(options.wait_ns), pause_ns = 0;
    do
        r = meet_daemon(bus, is_implicit);
    while ((r == -ECONNREFUSED || r == -ECONNRESET) && pause_before_retry(deadline, &pause_ns));
    return r;
}

int lanebus_connect(const struct lanebus_options *options, struct lanebus **bus)
{
    *bus = malloc(sizeof **bus);
    if (!*bus)
        return error_set(-ENOMEM, "out of memory");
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
    disconnect(*bus);
    if ((*bus)->is_original)
        munmap((*bus)->is_original, sizeof(bool));
    free(*bus);
    *bus = NULL;
}

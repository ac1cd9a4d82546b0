#include "libclient/unbound.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void close_resource(struct resource *resource)
{
    struct unbound *unbound = (struct unbound *)resource;
    while (unbound->count && !bus_is_inherited(unbound->bus))
        lanebus_producer_close(&unbound->routes[--unbound->count]);
    bus_remove(unbound->bus, resource);
    if (unbound->handle)
        munmap(unbound->handle, sizeof *unbound->handle);
    free(unbound);
}

int unbound_open(struct lanebus *bus, struct lanebus_producer **out)
{
    if (bus_is_inherited(bus))
        return error_forked();
    struct unbound *unbound = bus_new_resource(bus, sizeof *unbound, close_resource);
    if (!unbound)
        return error_no_memory();
    unbound->bus = bus;
    int r = map_wiped_on_fork(sizeof *unbound->handle, (void **)&unbound->handle);
    if (r < 0) {
        unbound_close(unbound);
        return r;
    }
    *out = unbound->handle;
    (*out)->unbound = unbound;
    producer_set_defaults(*out);
    return 0;
}

void unbound_close(struct unbound *unbound)
{
    close_resource(&unbound->resource);
}

static void move_to_front(struct unbound *unbound, size_t index)
{
    struct lanebus_producer *route = unbound->routes[index];
    for (; index > 0; index--)
        unbound->routes[index] = unbound->routes[index - 1];
    unbound->routes[0] = route;
}

/* A later flush could no longer wait for what went that way. */
static void close_route(struct unbound *unbound, struct lanebus_producer **route)
{
    int r = (*route)->is_pipelined && (*route)->writer.channel->geometry.journals
                ? durable_wait(*route, ALL_LANES)
                : 0;
    if (r < 0)
        unbound->unflushed = r;
    lanebus_producer_close(route);
}

int unbound_flush(struct unbound *unbound, int64_t timeout_ns)
{
    int r = unbound->unflushed;
    unbound->unflushed = 0;
    if (r < 0)
        return error_set(r, "messages to a channel that this producer has left may not be on disk");
    int64_t deadline = deadline_after(timeout_ns);
    for (size_t i = 0; i < unbound->count && r == 0; i++)
        r = lanebus_flush(unbound->routes[i], MAX(deadline - lanebus_now(), 0));
    return r;
}

static void drop_first(struct unbound *unbound)
{
    close_route(unbound, &unbound->routes[0]);
    unbound->count--;
    for (size_t i = 0; i < unbound->count; i++)
        unbound->routes[i] = unbound->routes[i + 1];
}

static bool find_route(struct unbound *unbound, const char *channel)
{
    for (size_t i = 0; i < unbound->count; i++) {
        if (strcmp(unbound->routes[i]->writer.channel->name, channel) == 0) {
            move_to_front(unbound, i);
            return true;
        }
    }
    return false;
}

static int add_route(struct unbound *unbound, const char *channel)
{
    struct lanebus_producer_options options = { .size = sizeof options,
                                                .if_missing = LANEBUS_MISSING_FAIL };
    struct lanebus_producer *route;
    int r = lanebus_producer_open(unbound->bus, channel, &options, &route);
    if (r < 0)
        return r;
    route->attachment->resource.is_owned = true;
    route->waiter.interrupter = &unbound->handle->interrupter;
    if (unbound->count == ROUTES)
        close_route(unbound, &unbound->routes[--unbound->count]);
    unbound->routes[unbound->count] = route;
    move_to_front(unbound, unbound->count++);
    return 0;
}

static void follow_handle(struct lanebus_producer *route, const struct lanebus_producer *handle)
{
    route->timeout_ns = handle->timeout_ns;
    const struct lanebus_qos *old = &route->own_qos, *new = &handle->own_qos;
    if (old->priority == new->priority && old->ttl_ms == new->ttl_ms &&
        old->delivery_mode == new->delivery_mode && route->is_pipelined == handle->is_pipelined &&
        route->writer.hints == handle->writer.hints)
        return;
    route->own_qos = handle->own_qos;
    route->is_pipelined = handle->is_pipelined;
    writer_set_hints(&route->writer, handle->writer.hints);
    producer_update_qos(route);
}

static int send_by_first(struct unbound *unbound, const void *data, size_t size,
                         const struct lanebus_qos *qos)
{
    struct lanebus_producer *route = unbound->routes[0];
    follow_handle(route, unbound->handle);
    struct lanebus_qos resolved;
    if (qos &&
        (qos->priority == LANEBUS_PRIORITY_OF_CHANNEL || qos->ttl_ms == LANEBUS_TTL_OF_CHANNEL)) {
        qos_resolve(&resolved, qos, admission_default_qos(route->writer.channel));
        qos = &resolved;
    }
    int r = lanebus_send_with(route, data, size, qos);
    /* A route would keep a dynamic channel alive for nobody. */
    if (r == LANEBUS_UNHEARD || r == -EIDRM)
        drop_first(unbound);
    return r;
}

int lanebus_send_to_with(struct lanebus_producer *producer, const char *channel, const void *data,
                         size_t size, const struct lanebus_qos *qos)
{
    struct unbound *unbound = producer->unbound;
    if (!unbound)
        return producer_check_unbound(producer);
    if (!channel)
        return producer_check_bound(producer);

    /* If the channel was deleted, another may have its name by now. */
    int r = find_route(unbound, channel) ? send_by_first(unbound, data, size, qos) : -EIDRM;
    if (r == -EIDRM && (r = add_route(unbound, channel)) == 0)
        r = send_by_first(unbound, data, size, qos);
    return r;
}

int lanebus_send_to(struct lanebus_producer *producer, const char *channel, const void *data,
                    size_t size)
{
    return lanebus_send_to_with(producer, channel, data, size, NULL);
}

/* Opens and closes a set, and changes its members. */
#include "libclient/set.h"

#include <stdlib.h>

#include "libclient/listener.h"

static void disconnect(struct lanebus_consumer *member)
{
    set_unfile(member);
    doorbell_disarm(member->membership.set->seats[member->membership.cookie].arm);
    member->membership.set = NULL;
}

static void close_resource(struct resource *resource)
{
    struct lanebus_set *set = (struct lanebus_set *)resource;
    if (!bus_is_inherited(set->bus)) {
        listener_stop(&set->listener);
        for (uint32_t i = 0; i < set->count; i++)
            disconnect(set->seats[i].member);
        interrupter_drain(&set->interrupter);
        poller_close(&set->poller);
    }
    bus_remove(set->bus, resource);
    free(set->seats);
    free(set);
}

int lanebus_set_open(struct lanebus *bus, struct lanebus_set **out)
{
    *out = NULL;
    if (bus_is_inherited(bus))
        return error_forked();
    struct lanebus_set *set = *out = bus_new_resource(bus, sizeof *set, close_resource);
    if (!set)
        return error_no_memory();
    set->bus = bus;
    set->waiter = (struct waiter){ .interrupter = &set->interrupter, .pauses = 1 };
    for (unsigned priority = 0; priority < LANES; priority++)
        TAILQ_INIT(&set->filed[priority]);
    int r = poller_open(bus, &set->poller);
    if (r < 0)
        lanebus_set_close(out);
    return r;
}

void lanebus_set_close(struct lanebus_set **set)
{
    if (!set || !*set)
        return;
    close_resource(&(*set)->resource);
    *set = NULL;
}

static void seat(struct lanebus_set *set, struct lanebus_consumer *member, uint32_t cookie)
{
    struct arm *arm = &member->reader.channel->consumer_arms[member->reader.slot];
    set->seats[cookie] = (struct seat){ member, arm };
    member->membership.cookie = cookie;
    member->membership.armed_lanes = 0; /* a datagram may be on its way with an old cookie */
    doorbell_connect(arm, set->poller->doorbell, cookie);
    set_review(member);
}

int lanebus_set_add(struct lanebus_set *set, struct lanebus_consumer *consumer)
{
    if (!consumer->attachment || bus_is_inherited(set->bus))
        return error_forked();
    if (consumer->attachment->bus != set->bus)
        return error_set(-EINVAL, "a set takes only consumers of its own bus handle");
    if (consumer->membership.set || consumer->listener)
        return error_set(-EBUSY,
                         "the consumer of channel \"%s\" is in a set, has a descriptor or listens",
                         consumer->reader.channel->name);
    if (set->count == set->capacity) {
        void *grown = reallocarray(set->seats, 2 * (size_t)set->capacity + 1, sizeof *set->seats);
        if (!grown)
            return error_no_memory();
        set->seats = grown;
        set->capacity = 2 * set->capacity + 1;
    }
    consumer->membership = (struct membership){ .set = set, .priority = -1 };
    if (consumer->waiter.spin == LANEBUS_SPIN_NEVER)
        set->waiter.spin = LANEBUS_SPIN_NEVER;
    seat(set, consumer, set->count++);
    set_settle(set);
    return 0;
}

int lanebus_set_remove(struct lanebus_set *set, struct lanebus_consumer *consumer)
{
    if (!consumer->attachment)
        return error_forked();
    if (consumer->membership.set != set)
        return error_set(-ENOENT, "the consumer of channel \"%s\" is not in this set",
                         consumer->reader.channel->name);
    struct lanebus_consumer *last = set->seats[--set->count].member;
    if (set->served == consumer)
        set->served = NULL;
    disconnect(consumer);
    if (last != consumer)
        seat(set, last, consumer->membership.cookie);
    set_settle(set);
    return 0;
}

void set_forget(struct lanebus_consumer *consumer)
{
    struct lanebus_set *set = consumer->membership.set;
    if (set && set->is_private)
        lanebus_set_close(&set);
    else if (set)
        lanebus_set_remove(set, consumer);
}

int lanebus_set_fd(struct lanebus_set *set)
{
    if (bus_is_inherited(set->bus))
        return error_forked();
    if (!set->is_polled) {
        set->is_polled = true;
        set_settle(set);
    }
    return set->poller->fd;
}

void lanebus_set_interrupt(struct lanebus_set *set)
{
    if (bus_is_inherited(set->bus))
        return;
    atomic_fetch_add(&set->interrupter.wakers, 1);
    interrupter_request(&set->interrupter);
    poller_wake(set->poller);
    atomic_fetch_sub(&set->interrupter.wakers, 1);
}

int lanebus_consumer_fd(struct lanebus_consumer *consumer)
{
    struct lanebus_set *set = consumer->membership.set;
    if (set && set->is_private)
        return lanebus_set_fd(set);
    int r =
        consumer->attachment ? lanebus_set_open(consumer->attachment->bus, &set) : error_forked();
    if (r < 0)
        return r;
    set->is_private = set->resource.is_owned = true;
    r = lanebus_set_add(set, consumer);
    if (r == 0)
        return lanebus_set_fd(set);
    lanebus_set_close(&set);
    return r;
}

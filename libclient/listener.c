#include "libclient/listener.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "libclient/set.h"

struct listener {
    struct resource resource;
    struct lanebus *bus;
    struct lanebus_consumer *consumer; /* NULL if it listens to a set */
    struct lanebus_set *set;
    struct listener **home; /* the consumer's or the set's pointer to this */
    lanebus_callback *callback;
    void *context;
    _Atomic bool is_stopping;
    pthread_t thread;
};

static void call_back(const struct listener *listener, struct lanebus_consumer *from,
                      const struct lanebus_message *message)
{
    bool is_closed = false; /* the callback of a set may close a member */
    from->closed_in_callback = &is_closed;
    int verdict = listener->callback(listener->context, from, message);
    if (is_closed)
        return;
    from->closed_in_callback = NULL;
    if (!message->receipt)
        return;
    if (verdict != 0)
        lanebus_give_back(from, message);
    else if (!from->reader.options.manual_ack)
        lanebus_ack(from, message);
}

static void *run(void *argument)
{
    struct listener *listener = argument;
    while (!load_relaxed(&listener->is_stopping)) {
        struct lanebus_message message;
        struct lanebus_consumer *from = listener->consumer;
        int r = from ? lanebus_receive(from, &message, LANEBUS_FOREVER)
                     : lanebus_set_receive(listener->set, &message, &from, LANEBUS_FOREVER);
        if (r == 0) {
            call_back(listener, from, &message);
        } else if (r != -EINTR) {
            listener->callback(listener->context, from, NULL);
            if (listener->consumer)
                break;
        }
    }
    return NULL;
}

static void close_resource(struct resource *resource)
{
    struct listener *listener = (struct listener *)resource;
    if (!bus_is_inherited(listener->bus)) { /* a child has no such thread */
        atomic_store(&listener->is_stopping, true);
        if (listener->set)
            lanebus_set_interrupt(listener->set);
        else
            lanebus_consumer_interrupt(listener->consumer);
        pthread_join(listener->thread, NULL);
        /* The thread may have stopped without using the interruption up. */
        atomic_store(listener->set ? &listener->set->interrupter.requested
                                   : &listener->consumer->interrupter.requested,
                     false);
        *listener->home = NULL;
    }
    bus_remove(listener->bus, resource);
    free(listener);
}

static bool is_own_thread(const struct listener *listener)
{
    pthread_mutex_lock(&listener->bus->resources_lock); /* until its creator has stored the id */
    bool is_own = pthread_equal(pthread_self(), listener->thread);
    pthread_mutex_unlock(&listener->bus->resources_lock);
    return is_own;
}

int listener_stop(struct listener **listener)
{
    if (*listener && is_own_thread(*listener))
        return error_set(-EDEADLK, "a callback cannot end its own listening");
    if (*listener)
        close_resource(&(*listener)->resource);
    return 0;
}

static int start(struct listener wanted)
{
    if (!wanted.callback)
        return error_set(-EINVAL, "the callback is NULL");
    if (*wanted.home)
        return error_set(-EBUSY, "it listens already");
    struct listener *listener = *wanted.home = malloc(sizeof *listener);
    if (!listener)
        return error_no_memory();
    *listener = wanted;
    listener->resource.close = close_resource;

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_mutex_lock(&wanted.bus->resources_lock);
    int error = pthread_create(&listener->thread, NULL, run, listener);
    pthread_mutex_unlock(&wanted.bus->resources_lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(listener);
        *wanted.home = NULL;
        return error_set(-error, "cannot start a thread: %s", strerror(error));
    }
    bus_add(wanted.bus, &wanted.bus->listeners, &listener->resource);
    return 0;
}

int lanebus_consumer_listen(struct lanebus_consumer *consumer, lanebus_callback *callback,
                            void *context)
{
    if (!consumer->attachment)
        return error_forked();
    if (consumer->membership.set && !consumer->membership.set->is_private)
        return error_set(-EBUSY, "the consumer is in a set; listen to that");
    return start((struct listener){ .bus = consumer->attachment->bus,
                                    .consumer = consumer,
                                    .home = &consumer->listener,
                                    .callback = callback,
                                    .context = context });
}

int lanebus_consumer_unlisten(struct lanebus_consumer *consumer)
{
    return consumer->attachment ? listener_stop(&consumer->listener) : error_forked();
}

int lanebus_set_listen(struct lanebus_set *set, lanebus_callback *callback, void *context)
{
    if (bus_is_inherited(set->bus))
        return error_forked();
    return start((struct listener){ .bus = set->bus,
                                    .set = set,
                                    .home = &set->listener,
                                    .callback = callback,
                                    .context = context });
}

int lanebus_set_unlisten(struct lanebus_set *set)
{
    return bus_is_inherited(set->bus) ? error_forked() : listener_stop(&set->listener);
}

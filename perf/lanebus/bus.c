#include "perf/lanebus/bus.h"

#include <libgen.h>

#include "perf/clock.h"
#include "perf/memory.h"
#include "perf/service.h"

static struct lanebus *bus;

pid_t bus_start(const char *directory, const struct shape *shape)
{
    (void)shape;
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        warn("cannot find this program's folder");
        return -1;
    }
    char *program = format("%s/lanebusd", dirname(self));
    char *state = format("LANEBUS_STATE_DIR=%s/state", directory);
    pid_t daemon = service_start(directory, (char *[]){ program, "--dir", (char *)directory, NULL },
                                 (char *[]){ state, NULL });
    free(state);
    free(program);
    free(self);
    return daemon;
}

void bus_attach(const char *directory)
{
    struct lanebus_options options = {
        .size = sizeof options,
        .directory = directory,
        .wait_ns = 10 * SECOND,
    };
    bus_check(lanebus_connect(&options, &bus), "connect");
}

void bus_detach(void)
{
    lanebus_close(&bus);
}

static struct lanebus_settings settings_for(const struct shape *shape)
{
    return (struct lanebus_settings){
        .size = sizeof(struct lanebus_settings),
        .kind = shape->queue ? LANEBUS_QUEUE : 0,
        .order = shape->any_order ? LANEBUS_ORDER_ANY : 0,
        .when_full = shape->overflow ? LANEBUS_FULL_OLDEST : 0,
        .max_messages = shape->max_messages,
        .ttl_ms = shape->ttl_ms,
        .confirm = shape->confirm,
        .senders = shape->sender_threads,
        .max_senders = shape->sender_threads,
    };
}

struct lanebus_producer *bus_open_producer(const struct shape *shape, const char *channel)
{
    struct lanebus_settings settings = settings_for(shape);
    struct lanebus_producer_options options = { .size = sizeof options, .settings = &settings };
    struct lanebus_producer *producer;
    bus_check(lanebus_producer_open(bus, channel, channel ? &options : NULL, &producer),
              "producer_open");
    return producer;
}

struct lanebus_consumer *bus_open_consumer(const struct shape *shape, const char *channel,
                                           void *context)
{
    struct lanebus_settings settings = settings_for(shape);
    struct lanebus_consumer_options options = {
        .size = sizeof options,
        .settings = &settings,
        .lossy = shape->lossy,
        .direct_wake = shape->direct_wake,
        .context = context,
    };
    struct lanebus_consumer *consumer;
    bus_check(lanebus_consumer_open(bus, channel, &options, &consumer), "consumer_open");
    return consumer;
}

struct lanebus_set *bus_open_set(void)
{
    struct lanebus_set *set;
    bus_check(lanebus_set_open(bus, &set), "set_open");
    return set;
}

/* The public calls that manage channels and the daemon. */
#include "libclient/options.h"
#include "libclient/request.h"

static int call(struct lanebus *bus, enum control_operation operation, const char *name,
                const struct lanebus_settings *settings, struct control_reply *reply)
{
    struct control_request request;
    int r = request_init(&request, operation, name, settings);
    return r < 0 ? r : request_call(bus, &request, reply, NULL, 0);
}

int lanebus_channel_create(struct lanebus *bus, const char *name,
                           const struct lanebus_settings *settings)
{
    return call(bus, CONTROL_CREATE, name, settings, &(struct control_reply){ 0 });
}

int lanebus_channel_set(struct lanebus *bus, const char *name,
                        const struct lanebus_settings *settings)
{
    return call(bus, CONTROL_SET, name, settings, &(struct control_reply){ 0 });
}

int lanebus_channel_delete(struct lanebus *bus, const char *name)
{
    return call(bus, CONTROL_DELETE, name, NULL, &(struct control_reply){ 0 });
}

int lanebus_channel_settings(struct lanebus *bus, const char *name,
                             struct lanebus_settings *settings)
{
    if (settings->size < sizeof settings->size)
        return error_set(-EINVAL,
                         "the size of a struct lanebus_settings must be set to its sizeof");
    struct control_reply reply;
    int r = call(bus, CONTROL_GET, name, NULL, &reply);
    if (r == 0)
        options_write_settings(settings, &reply.settings);
    return r;
}

int lanebus_stop_daemon(struct lanebus *bus)
{
    return request_call(bus, &(struct control_request){ .operation = CONTROL_STOP },
                        &(struct control_reply){ 0 }, NULL, 0);
}

static int call_on_subscription(struct lanebus *bus, enum control_operation operation,
                                const char *channel, const char *subscription, uint64_t *count)
{
    struct control_request request;
    struct control_reply reply;
    int r = request_init(&request, operation, channel, NULL);
    if (r == 0)
        r = request_name_subscription(&request, subscription);
    if (r == 0)
        r = request_call(bus, &request, &reply, NULL, 0);
    if (count)
        *count = r == 0 ? reply.count : 0;
    return r;
}

int lanebus_purge(struct lanebus *bus, const char *channel, const char *subscription,
                  uint64_t *count)
{
    return call_on_subscription(bus, CONTROL_PURGE, channel, subscription, count);
}

int lanebus_purge_parked(struct lanebus *bus, const char *channel, const char *subscription,
                         uint64_t *count)
{
    return call_on_subscription(bus, CONTROL_PURGE_PARKED, channel, subscription, count);
}

int lanebus_retry(struct lanebus *bus, const char *channel, const char *subscription,
                  uint64_t *count)
{
    return call_on_subscription(bus, CONTROL_RETRY, channel, subscription, count);
}

int lanebus_unsubscribe(struct lanebus *bus, const char *channel, const char *subscription)
{
    return call_on_subscription(bus, CONTROL_UNSUBSCRIBE, channel, subscription ? subscription : "",
                                NULL);
}

/* Answers a request (requester.h). */
#include <string.h>

#include "libclient/requester.h"
#include "libclient/unbound.h"

static int read_reply_to(const struct lanebus *bus, const struct lanebus_message *request,
                         char channel[LANEBUS_NAME_MAX + 1])
{
    int r =
        lanebus_property_string(request, LANEBUS_PROPERTY_REPLY_TO, channel, LANEBUS_NAME_MAX + 1);
    if (r == -ENOENT)
        return error_set(-ENOMSG, "the message has no reply-to, so it is no request");
    if (r < 0)
        return r;
    /* Or a requester could have the server send, with its rights, wherever the requester likes. */
    if (bus->is_shared && strncmp(channel, REPLY_PREFIX, strlen(REPLY_PREFIX)) != 0)
        return error_set(-EACCES,
                         "reply-to is \"%s\"; on a shared bus it must start with " REPLY_PREFIX,
                         channel);
    return 0;
}

static int copy_correlation_id(struct lanebus_properties *to, const struct lanebus_message *request)
{
    struct property_view id;
    if (property_of(request, LANEBUS_PROPERTY_CORRELATION_ID, &id) < 0)
        return 0;
    return properties_set(to, LANEBUS_PROPERTY_CORRELATION_ID, id.type, id.value, id.value_size);
}

int lanebus_reply(struct lanebus_producer *producer, const struct lanebus_message *request,
                  const void *data, size_t size, const struct lanebus_qos *qos)
{
    struct unbound *unbound = producer->unbound;
    if (!unbound)
        return producer_check_unbound(producer);
    char channel[LANEBUS_NAME_MAX + 1];
    int r = read_reply_to(unbound->bus, request, channel);
    if (r < 0)
        return r;

    struct lanebus_qos answer = qos ? *qos : lanebus_producer_qos(producer);
    if (!qos) /* a requester's channel is not persistent, whatever else this producer sends to */
        answer.delivery_mode = LANEBUS_MODE_OF_CHANNEL;
    properties_copy(&unbound->scratch, answer.properties);
    answer.properties = &unbound->scratch;
    r = copy_correlation_id(&unbound->scratch, request);
    if (r == 0)
        r = lanebus_send_to_with(producer, channel, data, size, &answer);
    return r == -ENOENT ? LANEBUS_UNHEARD : r;
}

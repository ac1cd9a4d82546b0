/* The life of a producer. What its sends ask for is in qos.c, and they are in send.c. */
#include "libclient/producer.h"

#include "libclient/options.h"
#include "libclient/poller.h"
#include "libclient/request.h"
#include "libclient/requester.h"
#include "libclient/unbound.h"

#define DEFAULT_SEND_TIMEOUT_NS (10 * NS_PER_S)

/* Each look for room pulls at the line where a consumer keeps its cursor. */
#define PAUSES_BETWEEN_CENSUSES 64

static void lay_out(struct attachment *attachment, const struct control_reply *reply,
                    const void *context, struct carver *memory)
{
    (void)context;
    struct lanebus_producer *producer = carve(memory, 1, sizeof *producer);
    struct writer unused;
    writer_init(producer ? &producer->writer : &unused, &attachment->channel, reply->slot, memory);
}

static void leave(void *handle)
{
    struct lanebus_producer *producer = handle;
    requester_close(&producer->requester);
    staging_free(producer);
    poller_close(&producer->room_poller);
    interrupter_drain(producer->waiter.interrupter);
}

void producer_set_defaults(struct lanebus_producer *producer)
{
    producer->own_qos = (struct lanebus_qos){ .priority = LANEBUS_PRIORITY_OF_CHANNEL,
                                              .ttl_ms = LANEBUS_TTL_OF_CHANNEL };
    producer->timeout_ns = DEFAULT_SEND_TIMEOUT_NS;
    producer->waiter = (struct waiter){ .interrupter = &producer->interrupter,
                                        .is_streaming = true,
                                        .pauses = PAUSES_BETWEEN_CENSUSES };
}

static int start_writing(struct lanebus_producer *producer, struct attachment *attachment)
{
    attachment->leave = leave;
    producer->attachment = attachment;
    producer_set_defaults(producer);
    producer->waiter.channel = &attachment->channel;
    producer->waiter.bell = &attachment->channel.signals->room;
    int r = writer_open(&producer->writer, attachment->origin);
    producer_update_qos(producer);
    if (r == 0 && attachment->channel.geometry.confirm)
        confirmation_restart(&producer->confirmation, &producer->writer);
    return r;
}

int lanebus_producer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_producer_options *options,
                          struct lanebus_producer **out)
{
    struct lanebus_producer_options ours;
    struct control_request request;
    struct attachment *attachment;
    *out = NULL;
    int r = sized_read(&ours, sizeof ours, options, "lanebus_producer_options");
    if (r == 0 && !channel && ours.settings)
        return error_set(-EINVAL, "an unbound producer has no channel to require settings of");
    if (r == 0 && !channel)
        return unbound_open(bus, out);
    if (r == 0)
        r = request_init(&request, CONTROL_OPEN_PRODUCER, channel, ours.settings);
    const struct attachment_options how = { ours.if_missing, ours.wait_ns, lay_out };
    if (r == 0)
        r = attachment_open(bus, &request, &how, &attachment);
    if (r != 0)
        return r;
    *out = attachment->handle;
    r = start_writing(*out, attachment);
    if (r < 0)
        lanebus_producer_close(out);
    return r;
}

void lanebus_producer_close(struct lanebus_producer **producer)
{
    if (!producer || !*producer)
        return;
    if ((*producer)->unbound)
        unbound_close((*producer)->unbound);
    else
        attachment_close((*producer)->attachment);
    *producer = NULL;
}

int producer_check_original(const struct lanebus_producer *producer)
{
    return producer->attachment || producer->unbound ? 0 : error_forked();
}

int producer_check_bound(const struct lanebus_producer *producer)
{
    if (producer->unbound)
        return error_set(-EDESTADDRREQ,
                         "this producer is unbound; name a channel with lanebus_send_to()");
    return producer_check_original(producer);
}

int producer_check_unbound(const struct lanebus_producer *producer)
{
    if (producer->attachment)
        return error_set(-EISCONN, "this producer is bound to channel \"%s\", and cannot name one",
                         producer->writer.channel->name);
    return producer_check_original(producer);
}

const char *lanebus_producer_channel(const struct lanebus_producer *producer)
{
    if (producer->unbound)
        return NULL;
    return producer->attachment ? producer->attachment->channel.name : "";
}

size_t lanebus_producer_max_size(const struct lanebus_producer *producer)
{
    return producer->attachment ? producer->attachment->channel.geometry.max_message_size : 0;
}

uint64_t lanebus_producer_id(const struct lanebus_producer *producer)
{
    return producer->writer.origin.sender;
}

void lanebus_producer_interrupt(struct lanebus_producer *producer)
{
    interrupter_request(&producer->interrupter);
}

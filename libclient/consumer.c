/* The life of a consumer. Its receives are in receive.c, and its acknowledgements in ack.c. */
#include "libclient/consumer.h"

#include <inttypes.h>

#include "libclient/listener.h"
#include "libclient/options.h"
#include "libclient/request.h"
#include "libclient/set.h"
#include "shm/name.h"
#include "shm/subscription.h"

static void lay_out(struct attachment *attachment, const struct control_reply *reply,
                    const void *context, struct carver *memory)
{
    const struct lanebus_consumer_options *options = context;
    const struct reader_options mode = {
        .subscription = reply->subscription,
        .is_shared = reply->is_shared,
        .gets_history = reply->gets_history,
        .is_leased = reply->is_leased,
        .manual_ack = options->manual_ack,
        .lossy = options->lossy,
        .browse = options->browse,
        .depth = options->depth,
    };
    struct lanebus_consumer *consumer = carve(memory, 1, sizeof *consumer);
    struct reader unused;
    reader_init(consumer ? &consumer->reader : &unused, &attachment->channel, attachment->slot,
                mode, memory);
}

static int check_flag(const char *name, int64_t value)
{
    if (value == 0 || value == 1)
        return 0;
    return error_set(-EINVAL, "%s is %" PRId64 "; it must be 0 or 1", name, value);
}

static int read_options(struct lanebus_consumer_options *options,
                        const struct lanebus_consumer_options *given)
{
    int r = sized_read(options, sizeof *options, given, "lanebus_consumer_options");
    if (r < 0 || (r = check_flag("lossy", options->lossy)) < 0 ||
        (r = check_flag("manual_ack", options->manual_ack)) < 0 ||
        (r = check_flag("direct_wake", options->direct_wake)) < 0 ||
        (r = check_flag("browse", options->browse)) < 0)
        return r;
    if (options->depth < 0)
        return error_set(-EINVAL, "depth is %" PRId64 "; it must be 0 or more", options->depth);
    if (options->spin < LANEBUS_SPIN_ADAPTIVE || options->spin > LANEBUS_SPIN_ALWAYS)
        return error_set(-EINVAL, "spin is %" PRId64 "; it must be an enum lanebus_spin",
                         options->spin);
    options->lossy |= options->depth > 0;
    if (options->lossy && (options->subscription || options->browse))
        return error_set(-EINVAL, "a lossy consumer cannot browse, or have a named subscription");
    if (options->browse && options->if_missing == LANEBUS_MISSING_CREATE)
        options->if_missing = LANEBUS_MISSING_FAIL;
    return 0;
}

static int make_request(struct control_request *request, const char *channel,
                        const struct lanebus_consumer_options *options)
{
    int r = request_init(request, CONTROL_OPEN_CONSUMER, channel, options->settings);
    request->flags = (options->lossy ? CONTROL_LOSSY : 0) | (options->browse ? CONTROL_BROWSE : 0) |
                     (options->direct_wake ? CONTROL_DIRECT_WAKE : 0);
    name_to_label(request->label, options->label ? options->label : program_invocation_short_name);
    return r < 0 ? r : request_name_subscription(request, options->subscription);
}

static void leave(void *handle)
{
    struct lanebus_consumer *consumer = handle;
    listener_stop(&consumer->listener);
    if (consumer->closed_in_callback)
        *consumer->closed_in_callback = true;
    set_forget(consumer);
    reader_close(&consumer->reader);
    interrupter_drain(consumer->waiter.interrupter);
}

int lanebus_consumer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_consumer_options *options,
                          struct lanebus_consumer **out)
{
    struct lanebus_consumer_options ours;
    struct control_request request;
    struct attachment *attachment;
    *out = NULL;
    int r = read_options(&ours, options);
    if (r == 0)
        r = make_request(&request, channel, &ours);
    const struct attachment_options how = { ours.if_missing, ours.wait_ns, lay_out, &ours };
    if (r == 0)
        r = attachment_open(bus, &request, &how, &attachment);
    if (r != 0)
        return r;

    struct lanebus_consumer *consumer = attachment->handle;
    attachment->leave = leave;
    consumer->attachment = attachment;
    consumer->context = ours.context;
    consumer->waiter = (struct waiter){
        .channel = &attachment->channel,
        .bell = &attachment->channel.signals->message,
        .interrupter = &consumer->interrupter,
        .may_relay = true,
        .relay.slot = attachment->slot,
        .spin = ours.spin,
        .pauses = 1,
    };
    r = reader_open(&consumer->reader);
    if (r < 0)
        lanebus_consumer_close(&consumer);
    *out = consumer;
    return r;
}

void lanebus_consumer_close(struct lanebus_consumer **consumer)
{
    if (!consumer || !*consumer)
        return;
    attachment_close((*consumer)->attachment);
    *consumer = NULL;
}

const char *lanebus_consumer_channel(const struct lanebus_consumer *consumer)
{
    return consumer->attachment ? consumer->attachment->channel.name : "";
}

void *lanebus_consumer_context(const struct lanebus_consumer *consumer)
{
    return consumer->context;
}

uint64_t lanebus_consumer_missed(const struct lanebus_consumer *consumer)
{
    const struct reader *reader = &consumer->reader;
    if (!consumer->attachment || reader->options.browse)
        return 0;
    return subscription_missed(reader->channel, reader->options.subscription);
}

void lanebus_consumer_interrupt(struct lanebus_consumer *consumer)
{
    interrupter_request(&consumer->interrupter);
}

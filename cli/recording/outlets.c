#include "cli/recording/outlets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/recording/property_copy.h"
#include "cli/send/confirmation.h"
#include "cli/send/durability.h"

static int route(struct outlets *outlets, struct lanebus *bus, const char *channel,
                 struct sender **out)
{
    for (*out = outlets->senders; *out < outlets->senders + outlets->count; ++*out)
        if (strcmp(lanebus_producer_channel((*out)->producer), channel) == 0)
            return 0;

    const struct lanebus_producer_options open = { .size = sizeof open,
                                                   .settings = outlets->settings };
    struct sender *sender = *out;
    int r = lanebus_producer_open(bus, channel, &open, &sender->producer);
    if (r < 0)
        return r;
    outlets->count++;
    sender->options = &outlets->send;
    return sender_prepare(sender, outlets->wait_for);
}

int outlets_open(struct outlets *outlets, struct lanebus *bus, const struct source *source)
{
    size_t count = source->decoder.channel_count;
    outlets->senders = calloc(count + 1, sizeof *outlets->senders);
    outlets->routes = calloc(count + 1, sizeof(struct sender *));
    if (!outlets->senders || !outlets->routes)
        return out_of_memory();
    outlets->send.qos.stated |= LANEBUS_SET_PRIORITY;
    int r = lanebus_properties_new(&outlets->properties);
    for (size_t i = 0; i < count && r == 0; i++)
        if (source->targets[i])
            r = route(outlets, bus, source->targets[i], &outlets->routes[i]);
    return status_of(r);
}

static bool fit_one_batch(const struct recorded_message *a, const struct recorded_message *b)
{
    return a->channel == b->channel && a->message.priority == b->message.priority &&
           properties_are_equal(&a->message, &b->message);
}

static int send_batch(struct outlets *outlets, const struct recorded_message *first,
                      const struct iovec *payloads, size_t count)
{
    struct sender *sender = outlets->routes[first->channel];
    outlets->send.qos.priority = first->message.priority;
    /* Even an empty list would keep the batch off the library's fast path. */
    outlets->send.properties = first->message.properties_size ? outlets->properties : NULL;
    if (property_copy_all(outlets->properties, &first->message) < 0) {
        report("cannot send the message that ends at byte %" PRIu64 ": %s", first->end,
               lanebus_last_error());
        return EXIT_FAILURE;
    }
    int status = durability_keep_up(sender);
    return status == EXIT_SUCCESS ? sender_send(sender, payloads, count) : status;
}

int outlets_send(struct outlets *outlets, const struct recorded_message *messages, size_t count)
{
    struct iovec payloads[SOURCE_BATCH_SIZE];
    int status = EXIT_SUCCESS;
    for (size_t first = 0, end = 0; first < count && status == EXIT_SUCCESS; first = end) {
        for (; end < count && fit_one_batch(&messages[first], &messages[end]); end++)
            payloads[end] =
                (struct iovec){ (void *)messages[end].message.data, messages[end].message.size };
        status = send_batch(outlets, &messages[first], payloads + first, end - first);
    }
    return status;
}

int outlets_close(struct outlets *outlets, int status)
{
    uint64_t sent = 0;
    for (size_t i = 0; i < outlets->count; i++) {
        struct sender *sender = &outlets->senders[i];
        if (durability_await(sender) != EXIT_SUCCESS)
            status = EXIT_FAILURE;
        if (status == EXIT_SUCCESS)
            status = confirmation_await(sender, send_options_patience(&outlets->send));
        sender_finish(sender, EXIT_SUCCESS);
        sent += sender->sent;
    }
    if (status != EXIT_SUCCESS)
        report("sent %" PRIu64 " message%s", sent, plural(sent));
    lanebus_properties_free(&outlets->properties);
    free(outlets->senders);
    free(outlets->routes);
    return status;
}

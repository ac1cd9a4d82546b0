/* Opens and closes a consumer. Its receives are in receive.c. */
#include "libclient/consumer.h"

#include <inttypes.h>

#include "libclient/options.h"
#include "shm/subscription.h"

static void lay_out(struct attachment *attachment, struct carver *memory)
{
    struct lanebus_consumer *consumer = carve(memory, 1, sizeof *consumer);
    struct reader unused;
    reader_init(consumer ? &consumer->reader : &unused, &attachment->channel, attachment->slot,
                memory);
}

static int read_options(struct lanebus_consumer_options *options,
                        const struct lanebus_consumer_options *given)
{
    int r = options_read(options, sizeof *options, given, "lanebus_consumer_options");
    if (r < 0)
        return r;
    if (options->lossy != 0 && options->lossy != 1)
        return error_set(-EINVAL, "lossy is %" PRId64 "; it must be 0 or 1", options->lossy);
    if (options->depth < 0)
        return error_set(-EINVAL, "depth is %" PRId64 "; it must be 0 or more", options->depth);
    if (options->spin < LANEBUS_SPIN_ADAPTIVE || options->spin > LANEBUS_SPIN_ALWAYS)
        return error_set(-EINVAL, "spin is %" PRId64 "; it must be an enum lanebus_spin",
                         options->spin);
    if (!options->label)
        options->label = program_invocation_short_name;
    return 0;
}

int lanebus_consumer_open(struct lanebus *bus, const char *channel,
                          const struct lanebus_consumer_options *options,
                          struct lanebus_consumer **out)
{
    struct lanebus_consumer_options ours;
    struct attachment *attachment;
    *out = NULL;
    int r = read_options(&ours, options);
    if (r == 0)
        r = attachment_open(bus,
                            &(struct attachment_options){ .channel = channel,
                                                          .settings = ours.settings,
                                                          .if_missing = ours.if_missing,
                                                          .wait_ns = ours.wait_ns,
                                                          .consumer_label = ours.label,
                                                          .lay_out = lay_out },
                            &attachment);
    if (r != 0)
        return r;

    struct lanebus_consumer *consumer = attachment->handle;
    consumer->attachment = attachment;
    consumer->waiter.event = &attachment->channel.signals->message;
    consumer->waiter.spin = ours.spin;
    consumer->waiter.pauses = 1;
    r = reader_open(&consumer->reader, (struct reader_options){ .lossy = ours.lossy || ours.depth,
                                                                .depth = ours.depth });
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

uint64_t lanebus_consumer_missed(const struct lanebus_consumer *consumer)
{
    return consumer->attachment
               ? subscription_missed(consumer->reader.channel, consumer->reader.slot)
               : 0;
}

void lanebus_consumer_interrupt(struct lanebus_consumer *consumer)
{
    waiter_interrupt(&consumer->waiter);
}

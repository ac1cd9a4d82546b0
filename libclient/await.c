/* A producer's waits for its consumers: to attach, and to acknowledge. */
#include "libclient/options.h"
#include "libclient/producer.h"

static int await(struct lanebus_producer *producer, int64_t timeout_ns, wait_attempt *attempt,
                 void *context)
{
    int r = attempt(context, &(int64_t){ NEVER });
    return r == -EAGAIN && timeout_ns > 0
               ? waiter_wait(&producer->waiter, deadline_after(timeout_ns), attempt, context)
               : r;
}

static int check_wait(const struct lanebus_producer *producer, int64_t timeout_ns)
{
    int r = producer_check_bound(producer);
    return r < 0 ? r : options_check_timeout("the timeout", timeout_ns);
}

struct audience {
    struct channel *channel;
    unsigned wanted, present;
};

static int count_audience(void *context, int64_t *look_by)
{
    (void)look_by;
    struct audience *audience = context;
    if (load_acquire(&audience->channel->header->deleted))
        return channel_gone(audience->channel);
    audience->present = channel_count_consumers(audience->channel, CONSUMER_READY);
    return audience->present >= audience->wanted ? 0 : -EAGAIN;
}

int lanebus_producer_wait_consumers(struct lanebus_producer *producer, unsigned count,
                                    int64_t timeout_ns)
{
    int r = check_wait(producer, timeout_ns);
    if (r < 0)
        return r;
    struct audience audience = { producer->writer.channel, count, 0 };
    r = await(producer, timeout_ns, count_audience, &audience);
    if (r == -EAGAIN)
        return error_set(-ETIMEDOUT, "channel \"%s\" has %u of the %u consumers that were awaited",
                         audience.channel->name, audience.present, count);

    /* The last consumer may not have announced itself yet, and the next send must find it. */
    producer_refresh(producer, true);
    return r;
}

static int check_acknowledged(void *context, int64_t *look_by)
{
    (void)look_by;
    const struct lanebus_producer *producer = context;
    const struct channel *channel = producer->writer.channel;
    int r = confirmation_check(&producer->confirmation, &producer->writer);
    return r == -EAGAIN && load_acquire(&channel->header->deleted) ? channel_gone(channel) : r;
}

int lanebus_wait_acknowledged(struct lanebus_producer *producer, int64_t timeout_ns,
                              struct lanebus_failure *failures, size_t *count)
{
    struct confirmation *confirmation = &producer->confirmation;
    const struct writer *writer = &producer->writer;
    size_t capacity = failures && count ? *count : 0;
    if (count)
        *count = 0;
    int r = check_wait(producer, timeout_ns);
    if (r < 0)
        return r;
    if (!writer->channel->geometry.confirm)
        return error_set(-ENOTSUP,
                         "channel \"%s\" has confirm no; waiting for acknowledgement needs yes",
                         writer->channel->name);

    r = await(producer, timeout_ns, check_acknowledged, producer);
    if (capacity) {
        *count = confirmation_failures(confirmation, writer, failures, capacity);
        size_t left = capacity - *count;
        if (r == -EAGAIN)
            *count += confirmation_pending(confirmation, writer, failures + *count, left);
    }
    if (r == 0 || r == -ECOMM)
        confirmation_restart(confirmation, writer);
    if (r == -ECOMM)
        return error_set(r, "a message sent to channel \"%s\" will never be acknowledged",
                         writer->channel->name);
    if (r == -EAGAIN)
        return error_set(-ETIMEDOUT, "messages sent to channel \"%s\" are not yet acknowledged",
                         writer->channel->name);
    return r;
}

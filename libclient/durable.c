/* Waits until a producer's messages are on disk. */
#include <string.h>

#include "libclient/options.h"
#include "libclient/unbound.h"

static int journal_failed(const struct channel *channel, int error)
{
    /* These would promise that nothing was stored, or have a commit start again. */
    bool misleads = error == -EAGAIN || error == -ENOBUFS || error == -ERESTART;
    int code = misleads || error < -4095 || !strerrordesc_np(-error) ? -EIO : error;
    return error_set(code, "the journal of channel \"%s\" cannot be written: %s", channel->name,
                     strerrordesc_np(-code));
}

int durable_check(const struct lanebus_producer *producer)
{
    int error = producer->writer.admission.settings.journal_error;
    return error ? journal_failed(producer->writer.channel, error) : 0;
}

struct disk_wait {
    const struct writer *writer;
    uint32_t lanes;
};

static int check_written(void *context, int64_t *look_by)
{
    (void)look_by;
    const struct disk_wait *wait = context;
    const struct channel *channel = wait->writer->channel;
    int error = load_acquire(&channel->header->journal_error);
    for (uint32_t lanes = wait->lanes; lanes; lanes &= lanes - 1) {
        const struct tail *tail = &wait->writer->tails[__builtin_ctz(lanes)];
        if (load_acquire(&channel_ring(channel, tail->number)->durable) >= tail_position(tail).seq)
            continue;
        if (load_relaxed(&channel->header->deleted))
            return channel_gone(channel);
        return error < 0 ? journal_failed(channel, error) : -EAGAIN;
    }
    return 0;
}

static int wait_written(struct lanebus_producer *producer, uint32_t lanes, int64_t timeout_ns)
{
    struct channel *channel = producer->writer.channel;
    struct waiter waiter = { .channel = channel,
                             .event = &channel->signals->durable,
                             .interrupter = producer->waiter.interrupter,
                             .spin = LANEBUS_SPIN_NEVER };
    struct disk_wait wait = { &producer->writer, lanes };
    int r = check_written(&wait, NULL);
    if (r == -EAGAIN)
        r = waiter_wait(&waiter, deadline_after(timeout_ns), check_written, &wait);
    if (r == -EAGAIN)
        return error_set(-ETIMEDOUT,
                         "the daemon did not write a message of channel \"%s\" to disk within %g "
                         "s; it may still be delivered",
                         channel->name, (double)timeout_ns / NS_PER_S);
    return r;
}

int durable_wait(struct lanebus_producer *producer, uint32_t lanes)
{
    return wait_written(producer, lanes,
                        producer->timeout_ns ? producer->timeout_ns
                                             : producer->attachment->bus->timeout_ns);
}

int lanebus_flush(struct lanebus_producer *producer, int64_t timeout_ns)
{
    int r = options_check_timeout("the timeout", timeout_ns);
    if (r == 0 && producer->unbound)
        return unbound_flush(producer->unbound, timeout_ns);
    if (r < 0 || (r = producer_check_bound(producer)) < 0)
        return r;
    return producer->writer.channel->geometry.journals
               ? wait_written(producer, ALL_LANES, timeout_ns)
               : 0;
}

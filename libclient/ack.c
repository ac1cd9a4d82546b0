/* Settles the messages that a consumer holds. */
#include "libclient/consumer.h"
#include "libclient/options.h"
#include "libclient/packet.h"

static int stale(const struct lanebus_consumer *consumer)
{
    return error_set(-ESTALE,
                     "a message of channel \"%s\" is no longer this consumer's: it passed "
                     "ack-timeout, or was settled already",
                     consumer->reader.channel->name);
}

static int check_can_settle(const struct lanebus_consumer *consumer)
{
    if (!consumer->attachment)
        return error_forked();
    if (!consumer->reader.options.is_leased || reader_is_detached(&consumer->reader))
        return stale(consumer);
    return 0;
}

static int after_ack(struct lanebus_consumer *consumer, int r)
{
    reader_notify(&consumer->reader);
    return r < 0 ? stale(consumer) : 0;
}

int lanebus_ack(struct lanebus_consumer *consumer, const struct lanebus_message *message)
{
    if (consumer->attachment && !message->receipt)
        return 0;
    int r = check_can_settle(consumer);
    return r < 0 ? r : after_ack(consumer, worker_ack(&consumer->reader.worker, message->receipt));
}

int lanebus_ack_all(struct lanebus_consumer *consumer)
{
    if (consumer->attachment && !consumer->reader.worker.held.count)
        return 0;
    int r = check_can_settle(consumer);
    return r < 0 ? r : after_ack(consumer, worker_ack_all(&consumer->reader.worker));
}

static int check_receipt(const struct lanebus_consumer *consumer,
                         const struct lanebus_message *message)
{
    if (consumer->attachment && !message->receipt)
        return error_set(-ENOTSUP,
                         "this message of channel \"%s\" needs no acknowledgement; those of "
                         "queues, named subscriptions and confirm=yes do",
                         consumer->reader.channel->name);
    return check_can_settle(consumer);
}

int lanebus_give_back(struct lanebus_consumer *consumer, const struct lanebus_message *message)
{
    struct channel *channel = consumer->reader.channel;
    int r = check_receipt(consumer, message);
    if (r < 0)
        return r;
    int state = worker_give_back(&consumer->reader.worker, message->receipt);
    if (state == LEASE_RETURNED)
        bell_wake_consumers(channel);
    else if (state == LEASE_SPENT)
        packet_tell(consumer->attachment->bus, CONTROL_REVIEW, consumer->attachment->origin.sender);
    return state < 0 ? stale(consumer) : 0;
}

int lanebus_extend(struct lanebus_consumer *consumer, const struct lanebus_message *message,
                   int64_t timeout_ns)
{
    int r = check_receipt(consumer, message);
    if (r < 0 || (r = options_check_timeout("the timeout", timeout_ns)) < 0)
        return r;
    /* NEVER would mean that the daemon has yet to set one. */
    int64_t deadline = MIN(deadline_after(timeout_ns), NEVER - 1);
    r = worker_extend(&consumer->reader.worker, message->receipt, deadline);
    return r < 0 ? stale(consumer) : 0;
}

#include "cli/receive/receiver.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/shutdown.h"

static void warn(struct receiver *receiver, bool last)
{
    uint64_t missed = lanebus_consumer_missed(receiver->consumer);
    if (warning_is_due(&receiver->missed_warning, missed, last))
        report("missed %" PRIu64 " message%s so far", missed, plural(missed));
    if (warning_is_due(&receiver->late_warning, receiver->late, last))
        report("%" PRIu64 " late acknowledgement%s so far: messages that pass ack-timeout may be "
               "delivered again",
               receiver->late, plural(receiver->late));
}

bool receiver_goes_on(const struct receiver *receiver)
{
    return receiver->status == EXIT_SUCCESS && !receiver->ended && receiver->wanted > 0 &&
           !shutdown_requested();
}

static size_t take(struct receiver *receiver, struct lanebus_message *messages, size_t capacity,
                   bool waits)
{
    if (!receiver_goes_on(receiver))
        return 0;
    int r = lanebus_receive_batch(receiver->consumer, messages, MIN(receiver->wanted, capacity),
                                  waits ? receiver->timeout_ns : 0);
    if (r == -EINTR || (r == -EAGAIN && waits))
        receiver->ended = true;
    else if (waits || (r != -EAGAIN && r != -ENOBUFS))
        receiver->status = status_of(r);
    warn(receiver, false);

    size_t count = r > 0 ? (size_t)r : 0;
    receiver->wanted -= count;
    return count;
}

size_t receiver_poll(struct receiver *receiver, struct lanebus_message *messages, size_t capacity)
{
    return take(receiver, messages, capacity, false);
}

size_t receiver_wait(struct receiver *receiver, struct lanebus_message *messages, size_t capacity)
{
    return take(receiver, messages, capacity, true);
}

void receiver_settled(struct receiver *receiver, int result)
{
    if (result == -ESTALE)
        receiver->late++;
    else if (result < 0)
        receiver->status = status_of(result);
    warn(receiver, false);
}

int receiver_finish(struct receiver *receiver)
{
    warn(receiver, true);
    return receiver->status;
}

#include "cli/send/durability.h"

#include <inttypes.h>
#include <stdlib.h>

#include "shm/base.h"

/* Bounds the messages that a failure leaves in doubt, at the price of one wait for this many. */
#define DOUBTFUL_MAX 65536

/* A timeout of 0 is meant for room: no disk could meet it. */
#define TIMEOUT_IN_PLACE_OF_ZERO_NS (10 * NS_PER_S)

static int flush(struct sender *sender, int64_t timeout_ns)
{
    int r = lanebus_flush(sender->producer, timeout_ns);
    if (r == 0)
        sender->on_disk = sender->sent - sender_unstored(sender);
    return r;
}

static uint64_t doubtful(const struct sender *sender)
{
    return sender->is_persistent ? sender->sent - sender_unstored(sender) - sender->on_disk : 0;
}

static int wait_for_disk(struct sender *sender)
{
    int64_t timeout_ns = lanebus_producer_timeout(sender->producer);
    int r = flush(sender, timeout_ns ? timeout_ns : TIMEOUT_IN_PLACE_OF_ZERO_NS);
    sender->disk_has_failed = r < 0;
    return status_of(r);
}

int durability_keep_up(struct sender *sender)
{
    if (doubtful(sender) >= DOUBTFUL_MAX)
        return wait_for_disk(sender);
    if (doubtful(sender) > 0)
        flush(sender, 0); /* only a look: the next wait reports what is wrong */
    return EXIT_SUCCESS;
}

int durability_await(struct sender *sender)
{
    if (sender->disk_has_failed || (doubtful(sender) > 0 && wait_for_disk(sender) != EXIT_SUCCESS))
        return EXIT_FAILURE;
    uint64_t unstored = sender_unstored(sender);
    if (!sender->is_persistent || unstored == 0)
        return EXIT_SUCCESS;
    report("%" PRIu64 " message%s did not reach the disk: it keeps only what the channel stores",
           unstored, plural(unstored));
    return EXIT_FAILURE;
}

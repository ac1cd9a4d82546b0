#include "cli/send/confirmation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* As many as the library remembers. */
#define FAILURES_MAX 16

static const char *describe(enum lanebus_failure_cause cause)
{
    switch (cause) {
    case LANEBUS_FAILED_GONE:
        return "closed or died before it acknowledged";
    case LANEBUS_FAILED_LATE:
        return "passed ack-timeout";
    case LANEBUS_FAILED_SPENT:
        return "used up a message's max-deliveries";
    case LANEBUS_FAILED_PENDING:
        return "has yet to acknowledge";
    }
    return "failed";
}

static void name_failure(const struct lanebus_failure *failure)
{
    const char *cause = describe(failure->cause);
    if (failure->consumer)
        report("consumer \"%s\" (pid %" PRId32 ") %s", failure->label, failure->pid, cause);
    else if (failure->label[0])
        report("subscription \"%s\" %s", failure->label, cause);
    else
        report("the queue's subscription %s", cause);
}

int confirmation_await(const struct sender *sender, int64_t timeout_ns)
{
    struct lanebus_failure failures[FAILURES_MAX];
    size_t count = FAILURES_MAX;
    int r = lanebus_wait_acknowledged(sender->producer, timeout_ns, failures, &count);
    if (r == -ENOTSUP)
        return EXIT_SUCCESS;
    for (size_t i = 0; i < count; i++)
        name_failure(&failures[i]);

    /* The wait covers only the messages that were stored. */
    uint64_t unstored = sender_unstored(sender);
    if (r < 0 || unstored == 0)
        return status_of(r);
    report("%" PRIu64 " message%s reached nobody who could acknowledge", unstored,
           plural(unstored));
    return EXIT_FAILURE;
}

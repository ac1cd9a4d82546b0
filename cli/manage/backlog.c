/* The commands that change what waits in a channel: purge, retry and unsubscribe. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/manage/operation.h"

typedef int counting_call(struct lanebus *bus, const char *channel, const char *subscription,
                          uint64_t *count);

static int call_and_count(counting_call *call, const char *done, struct lanebus *bus,
                          const struct arguments *arguments)
{
    uint64_t count = 0;
    int r = call(bus, arguments->channel, arguments->subscription, &count);
    if (r == 0)
        printf("%s %" PRIu64 " message%s\n", done, count, plural(count));
    return r;
}

static int purge_messages(struct lanebus *bus, const struct arguments *arguments)
{
    return call_and_count(arguments->parked ? lanebus_purge_parked : lanebus_purge, "purged", bus,
                          arguments);
}

int command_purge(int argc, char **argv)
{
    static const struct operation purge = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Drop the stored messages that no consumer holds, and say how many.",
        .syntax.takes_channel = true,
        .syntax.help[SHARED_SUBSCRIPTION] = "Only those of this subscription (default: of all)",
        .syntax.help[SHARED_PARKED] = "Only those that used up max-deliveries",
        .call = purge_messages,
    };
    return operation_run(&purge, argc, argv);
}

static int retry_messages(struct lanebus *bus, const struct arguments *arguments)
{
    return call_and_count(lanebus_retry, "retried", bus, arguments);
}

int command_retry(int argc, char **argv)
{
    static const struct operation retry = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Have the parked messages delivered again, and say how many.\v"
                           "A message is parked when it has used up max-deliveries and the channel "
                           "has no dead-letter channel. `lanebus peek --parked' shows them.",
        .syntax.takes_channel = true,
        .syntax.help[SHARED_SUBSCRIPTION] = "Only those of this subscription (default: of all)",
        .call = retry_messages,
    };
    return operation_run(&retry, argc, argv);
}

static error_t parse_subscription(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_ARG && !arguments->subscription) {
        arguments->subscription = argument_name(state, "SUBSCRIPTION", value);
        return 0;
    }
    if (key == ARGP_KEY_SUCCESS && !arguments->subscription)
        misuse(state, "the SUBSCRIPTION to delete is missing");
    return ARGP_ERR_UNKNOWN;
}

static int delete_subscription(struct lanebus *bus, const struct arguments *arguments)
{
    return lanebus_unsubscribe(bus, arguments->channel, arguments->subscription);
}

int command_unsubscribe(int argc, char **argv)
{
    static const struct operation unsubscribe = {
        .syntax.argp.parser = parse_subscription,
        .syntax.argp.args_doc = "NAME SUBSCRIPTION",
        .syntax.argp.doc = "Delete a named subscription, with the messages that wait for it.\v"
                           "It must have no consumers.",
        .syntax.takes_channel = true,
        .call = delete_subscription,
    };
    return operation_run(&unsubscribe, argc, argv);
}

/* lanebus peek: prints what a channel holds, and takes nothing. */
#include <errno.h>
#include <stdlib.h>

#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/receive/message_json.h"
#include "cli/receive/printer.h"

static const struct syntax syntax = {
    .argp.args_doc = "NAME",
    .argp.doc = "Print the messages that the channel NAME holds now, without taking them.\v"
                "Those that have been delivered before come first, then those that wait.\n\n"
                "Example:\n"
                "  lanebus peek jobs --parked --json",
    .takes_channel = true,
    .help[SHARED_JSON] = "Write one JSON object per message, " MESSAGE_JSON_HELP,
    .help[SHARED_FRAMING] = "Write " FRAMING_HELP,
    .help[SHARED_COUNT] = "Print at most N messages",
    .help[SHARED_SUBSCRIPTION] = "Only those of this subscription",
    .help[SHARED_PARKED] = "Only those that used up max-deliveries",
};

static int print_stored(struct lanebus *bus, const struct arguments *arguments)
{
    const struct lanebus_consumer_options open = { .size = sizeof open,
                                                   .if_missing = LANEBUS_MISSING_FAIL,
                                                   .label = "lanebus peek",
                                                   .subscription = arguments->subscription,
                                                   .browse = 1 };
    struct lanebus_consumer *browser = NULL;
    int status = status_of(lanebus_consumer_open(bus, arguments->channel, &open, &browser));

    for (uint64_t printed = 0; status == EXIT_SUCCESS && printed < arguments->count;) {
        struct lanebus_message message;
        int r = lanebus_receive(browser, &message, 0);
        if (r < 0)
            return r == -EAGAIN ? EXIT_SUCCESS : status_of(r);
        if (message.parked || !arguments->parked) {
            status = printer_print(arguments, &message, 1);
            printed++;
        }
    }
    return status;
}

int command_peek(int argc, char **argv)
{
    struct arguments arguments = arguments_parse(&syntax, argc, argv, NULL);
    printer_prepare();
    struct lanebus *bus = NULL;
    int status = bus_connect(&bus);
    if (status == EXIT_SUCCESS)
        status = print_stored(bus, &arguments);
    lanebus_close(&bus);
    return status;
}

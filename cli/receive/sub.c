/* lanebus sub: hands the messages of a channel to standard output or to a command. */
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/receive/message_json.h"
#include "cli/receive/sub_exec.h"
#include "cli/receive/sub_print.h"
#include "cli/shutdown.h"

struct sub {
    int64_t timeout_ns;
    const char *command;
    bool replies;
    struct lanebus_consumer_options open;
};

enum { KEY_TIMEOUT = FIRST_OPTION_KEY, KEY_LOSSY, KEY_DEPTH, KEY_EXEC, KEY_REPLY };

static const struct argp_option options[] = {
    { "timeout", KEY_TIMEOUT, "DURATION",
      .doc = "End, with status 0, after this long without a message, as in 5s" },
    { "lossy", KEY_LOSSY, .doc = "Skip ahead rather than hold a full channel back" },
    { "depth", KEY_DEPTH, "N", .doc = "Take only the newest N of each priority; implies --lossy" },
    { "exec", KEY_EXEC, "COMMAND",
      .doc = "Run COMMAND through sh -c for each message, which is its standard input. Status 0 "
             "acknowledges the message; any other gives it back" },
    { "reply", KEY_REPLY, .doc = "Answer each request with the standard output of COMMAND" },
    { 0 },
};

static void refuse_conflicts(struct argp_state *state, const struct arguments *arguments)
{
    const struct sub *sub = arguments->own;
    if (sub->replies && !sub->command)
        misuse(state, "--reply needs --exec, whose output is the reply");
    if (sub->command && arguments->framing)
        misuse(state, "give only one of --exec and --framing");
    if (arguments->subscription && arguments->settings.kind == LANEBUS_QUEUE)
        misuse(state, "give only one of --queue and --subscription: only a topic has named ones");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct sub *sub = arguments->own;
    switch (key) {
    case KEY_TIMEOUT:
        sub->timeout_ns = argument_duration(state, "--timeout", value);
        return 0;
    case KEY_LOSSY:
        sub->open.lossy = 1;
        return 0;
    case KEY_DEPTH:
        sub->open.depth = (int64_t)argument_number(state, "--depth", value, 1, INT32_MAX);
        return 0;
    case KEY_EXEC:
        /* An unset shell variable would otherwise acknowledge a whole queue. */
        if (!*value)
            misuse(state, "--exec is empty; it must be a command");
        sub->command = value;
        return 0;
    case KEY_REPLY:
        sub->replies = true;
        return 0;
    case ARGP_KEY_END:
        refuse_conflicts(state, arguments);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME",
    .argp.doc = "Print the messages of the channel NAME, one per line, or run a command for each.\v"
                "Payloads are escaped on a terminal, and written as they are to a pipe or a file. "
                "A message is acknowledged once it has been written out. Missed messages and late "
                "acknowledgements are counted on standard error.\n\n"
                "COMMAND finds the facts of its message in the environment: LANEBUS_CHANNEL, "
                "_SIZE, _PRIORITY, _MISSED, _HISTORY, _DELIVERIES, _TIME_NS, _SENDER, _SERIAL, "
                "_PID, _UID, and LANEBUS_PROPERTY_NAME for each property.\n\n"
                "Examples:\n"
                "  lanebus sub alarms --count 1 --timeout 5s\n"
                "  lanebus sub frames --depth 1 --json\n"
                "  lanebus sub orders --subscription audit >> audit.log\n"
                "  lanebus sub shout --queue --exec 'tr a-z A-Z' --reply",
    .takes_channel = true,
    .help[SHARED_JSON] = "Write one JSON object per message, " MESSAGE_JSON_HELP
                         "; with --exec, that is the input of COMMAND",
    .help[SHARED_FRAMING] = "Write " FRAMING_HELP,
    .help[SHARED_COUNT] = "End after N messages, and take no more",
    .help[SHARED_SUBSCRIPTION] = "Resume or share the subscription of this name, which keeps a "
                                 "topic's messages while nobody is attached",
    .settings = SETTINGS_TO_REQUIRE,
};

static int consume(struct lanebus *bus, const struct arguments *arguments)
{
    const struct sub *sub = arguments->own;
    struct receiver receiver = { .wanted = arguments->count, .timeout_ns = sub->timeout_ns };
    struct lanebus_producer *replier = NULL;
    int r = sub->replies ? lanebus_producer_open(bus, NULL, NULL, &replier) : 0;
    if (r == 0)
        r = lanebus_consumer_open(bus, arguments->channel, &sub->open, &receiver.consumer);
    if (r < 0)
        return status_of(r);

    const struct shell_command command = { sub->command, arguments->channel, arguments->json };
    shutdown_interrupts(receiver.consumer);
    if (sub->command)
        sub_exec(&receiver, &command, replier);
    else
        sub_print(&receiver, arguments);
    shutdown_interrupts(NULL);
    return receiver_finish(&receiver);
}

int command_sub(int argc, char **argv)
{
    struct sub sub = {
        .timeout_ns = LANEBUS_FOREVER,
        .open = { .size = sizeof sub.open, .label = "lanebus sub", .manual_ack = 1 },
    };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &sub);
    sub.open.settings = &arguments.settings;
    sub.open.subscription = arguments.subscription;

    struct lanebus *bus = NULL;
    int status = bus_connect_or_start(&bus);
    /* Leaving a command behind would have its message worked on twice at once. */
    shutdown_catch_signals(sub.command ? SHUTDOWN_WHEN_DONE : SHUTDOWN_SOON);
    if (status == EXIT_SUCCESS)
        status = consume(bus, &arguments);
    lanebus_close(&bus);
    return status;
}

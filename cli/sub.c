/* lanebus sub: writes the messages of a channel to standard output. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/framing.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/shutdown.h"

#define BATCH_SIZE 256

struct sub {
    uint64_t count;
    int64_t timeout_ns;
    const struct framing *framing; /* NULL for JSON */
    struct lanebus_consumer_options open;
};

enum { KEY_COUNT = FIRST_OPTION_KEY, KEY_TIMEOUT, KEY_LOSSY, KEY_DEPTH, KEY_FRAMING };

static const struct argp_option options[] = {
    { "count", KEY_COUNT, "N", .doc = "End after N messages" },
    { "timeout", KEY_TIMEOUT, "DURATION",
      .doc = "End, with status 0, after this long without a message, as in 5s" },
    { "lossy", KEY_LOSSY, .doc = "Skip ahead rather than hold a full channel back" },
    { "depth", KEY_DEPTH, "N", .doc = "Take only the newest N of each priority; implies --lossy" },
    { "framing", KEY_FRAMING, "FORM", .doc = "Write " FRAMING_HELP },
    { 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct sub *sub = arguments->own;
    switch (key) {
    case KEY_COUNT:
        sub->count = argument_number(state, "--count", value, 0, INT64_MAX);
        return 0;
    case KEY_TIMEOUT:
        sub->timeout_ns = argument_duration(state, "--timeout", value);
        return 0;
    case KEY_LOSSY:
        sub->open.lossy = 1;
        return 0;
    case KEY_DEPTH:
        sub->open.depth = (int64_t)argument_number(state, "--depth", value, 1, INT32_MAX);
        return 0;
    case KEY_FRAMING:
        sub->framing = argument_framing(state, value);
        return 0;
    case ARGP_KEY_END:
        if (arguments->json && sub->framing)
            misuse(state, "give only one of --json and --framing");
        if (!arguments->json && !sub->framing)
            sub->framing = &framing_lines;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME",
    .argp.doc = "Print the messages of the channel NAME, one per line.\v"
                "Payloads are escaped on a terminal, and written as they are to a pipe or a file. "
                "Missed messages are counted on standard error.\n\n"
                "Examples:\n"
                "  lanebus sub alarms --count 1 --timeout 5s\n"
                "  lanebus sub frames --depth 1 --json",
    .takes_channel = true,
    .json_help = "Write one JSON object per message, with its priority, time and sender",
    .settings = SETTINGS_TO_REQUIRE,
};

static json_t *message_json(const struct lanebus_message *message)
{
    /* clang-format off */
    json_t *header = json_pack("{s:i, s:I, s:b, s:o, s:o, s:o, s:i, s:I}",
        "priority", message->priority,
        "missed", (json_int_t)message->missed,
        "history", message->history,
        "time_ns", json_digits((uint64_t)message->time_ns),
        "sender", json_digits(message->sender),
        "serial", json_digits(message->serial),
        "pid", message->sender_pid,
        "uid", (json_int_t)message->sender_uid);
    /* clang-format on */
    return json_with_bytes("data", message->data, message->size, header);
}

static int print_messages(const struct sub *sub, const struct lanebus_message *messages, int count)
{
    for (int i = 0; i < count; i++) {
        if (sub->framing)
            sub->framing->print(messages[i].data, messages[i].size);
        else if (json_print(message_json(&messages[i])) != EXIT_SUCCESS)
            return EXIT_FAILURE;
    }
    /* A busy channel never lets us idle, which is where a failed write would come to light. */
    return ferror(stdout) ? output_flush() : EXIT_SUCCESS;
}

static void warn_of_missed(struct warning *warning, const struct lanebus_consumer *consumer,
                           bool last)
{
    uint64_t missed = lanebus_consumer_missed(consumer);
    if (warning_is_due(warning, missed, last))
        report("missed %" PRIu64 " message%s so far", missed, plural(missed));
}

static int print_channel(const struct sub *sub, struct lanebus_consumer *consumer)
{
    struct warning missed = { 0 };
    uint64_t wanted = sub->count;
    bool idle = false;
    int status = EXIT_SUCCESS;

    while (status == EXIT_SUCCESS && wanted > 0 && !shutdown_requested()) {
        struct lanebus_message messages[BATCH_SIZE];
        int r = lanebus_receive_batch(consumer, messages, MIN(wanted, BATCH_SIZE),
                                      idle ? sub->timeout_ns : 0);
        warn_of_missed(&missed, consumer, false);
        if (r > 0) {
            wanted -= (uint64_t)r;
            status = print_messages(sub, messages, r);
        } else if (r == -EINTR || (r == -EAGAIN && idle)) {
            break;
        } else {
            status = output_flush();
            if (r != -EAGAIN)
                status = status_of(r);
        }
        idle = r == -EAGAIN;
    }
    warn_of_missed(&missed, consumer, true);
    return status;
}

int command_sub(int argc, char **argv)
{
    struct sub sub = {
        .count = UINT64_MAX,
        .timeout_ns = LANEBUS_FOREVER,
        .open = { .size = sizeof sub.open, .label = "lanebus sub" },
    };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &sub);
    sub.open.settings = &arguments.settings;

    /* As much as a pipe holds; stdio would write a page at a time. */
    static char buffer[64 * 1024];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    struct lanebus *bus = NULL;
    struct lanebus_consumer *consumer = NULL;
    int status = bus_connect_or_start(&bus);
    shutdown_catch_signals();
    if (status == EXIT_SUCCESS)
        status = status_of(lanebus_consumer_open(bus, arguments.channel, &sub.open, &consumer));
    if (status == EXIT_SUCCESS) {
        shutdown_interrupts(consumer);
        status = print_channel(&sub, consumer);
        shutdown_interrupts(NULL);
    }
    lanebus_close(&bus);
    return status;
}

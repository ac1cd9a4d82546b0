/* lanebus pub: sends its arguments, a file or its standard input to a channel. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/reader.h"
#include "cli/sender.h"

#define BATCH_SIZE 256
#define UNSTATED   (-1)

struct pub {
    char **messages; /* ends in NULL, as argv does */
    const char *file;
    const struct framing *framing;
    struct lanebus_settings qos; /* priority and ttl, which obey the rules of those settings */
    unsigned wait_for;
    int64_t timeout_ns;
};

enum { KEY_PRIORITY = FIRST_OPTION_KEY, KEY_TTL, KEY_FILE, KEY_FRAMING, KEY_WAIT_FOR, KEY_TIMEOUT };

static const struct argp_option options[] = {
    { "priority", KEY_PRIORITY, "N", .doc = "0 to 9, higher first (default: the channel's)" },
    { "ttl", KEY_TTL, "DURATION",
      .doc = "Let each message expire after this long, as in 250ms; 0 for never (default: the "
             "channel's)" },
    { "file", KEY_FILE, "FILE", .doc = "Send FILE as one message; - is standard input" },
    { "framing", KEY_FRAMING, "FORM", .doc = "Read standard input as " FRAMING_HELP },
    { "wait-for", KEY_WAIT_FOR, "N", .doc = "First wait until N consumers are attached" },
    { "timeout", KEY_TIMEOUT, "DURATION",
      .doc = "Fail after waiting this long for the consumers (default: forever) or for room for "
             "one message (default: 10s)" },
    { 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct pub *pub = ((struct arguments *)state->input)->own;
    switch (key) {
    case KEY_PRIORITY:
        argument_setting(state, "priority", value, &pub->qos);
        return 0;
    case KEY_TTL:
        argument_setting(state, "ttl", value, &pub->qos);
        return 0;
    case KEY_FILE:
        if (pub->file)
            misuse(state, "--file is given twice; it takes one file");
        pub->file = value;
        return 0;
    case KEY_FRAMING:
        pub->framing = argument_framing(state, value);
        return 0;
    case KEY_WAIT_FOR:
        pub->wait_for = (unsigned)argument_number(state, "--wait-for", value, 0, UINT_MAX);
        return 0;
    case KEY_TIMEOUT:
        pub->timeout_ns = argument_duration(state, "--timeout", value);
        return 0;
    case ARGP_KEY_ARGS:
        pub->messages = state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        if (!!pub->messages + !!pub->file + !!pub->framing > 1)
            misuse(state, "give only one of MESSAGE, --file and --framing");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME [MESSAGE]...",
    .argp.doc = "Send each MESSAGE to the channel NAME, or else each line of standard input.\v"
                "Only the newline is taken off a line: a CR or a BOM is sent, and a blank line is "
                "an empty message. Put -- before a MESSAGE that starts with a dash.\n\n"
                "Examples:\n"
                "  lanebus pub alarms --priority 9 --ttl 2s 'pump 3 is dry'\n"
                "  tail -f app.log | lanebus pub logs --wait-for 1",
    .takes_channel = true,
    .settings = SETTINGS_TO_REQUIRE,
};

/* Readies the reader before the bus is touched, so that a wrong path fails at once. */
static int open_input(const struct pub *pub, struct reader *reader)
{
    const struct framing *framing = pub->framing ? pub->framing : &framing_lines;
    *reader = (struct reader){
        .fd = STDIN_FILENO,
        .source = "standard input",
        .framing = pub->file ? &framing_whole : framing,
    };
    if (!pub->file || strcmp(pub->file, "-") == 0)
        return EXIT_SUCCESS;

    reader->source = pub->file;
    reader->fd = open(pub->file, O_RDONLY | O_CLOEXEC);
    if (reader->fd >= 0)
        return EXIT_SUCCESS;
    report("cannot open %s: %s", pub->file, strerror(errno));
    return EXIT_FAILURE;
}

static int prepare_producer(const struct pub *pub, struct lanebus_producer *producer)
{
    bool has_timeout = pub->timeout_ns != UNSTATED;
    int r = 0;
    if (pub->qos.stated & LANEBUS_SET_PRIORITY)
        r = lanebus_producer_set_priority(producer, (int)pub->qos.priority);
    if (r == 0 && (pub->qos.stated & LANEBUS_SET_TTL))
        r = lanebus_producer_set_ttl(producer, pub->qos.ttl_ms);
    if (r == 0 && has_timeout)
        r = lanebus_producer_set_timeout(producer, pub->timeout_ns);
    if (r == 0 && pub->wait_for > 0)
        r = lanebus_producer_wait_consumers(producer, pub->wait_for,
                                            has_timeout ? pub->timeout_ns : LANEBUS_FOREVER);
    return status_of(r);
}

static int send_arguments(struct sender *sender, char **texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    struct iovec *messages = calloc(count + 1, sizeof *messages);
    if (!messages) {
        report("out of memory");
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < count; i++)
        messages[i] = (struct iovec){ texts[i], strlen(texts[i]) };
    int status = sender_send(sender, messages, count);
    free(messages);
    return status;
}

static int send_input(struct lanebus *bus, struct sender *sender, struct reader *reader)
{
    struct lanebus_settings settings = { .size = sizeof settings };
    int status = status_of(
        lanebus_channel_settings(bus, lanebus_producer_channel(sender->producer), &settings));
    reader->size_max = (size_t)settings.max_bytes / 4;

    while (status == EXIT_SUCCESS) {
        struct iovec messages[BATCH_SIZE];
        ssize_t count = reader_next(reader, messages, BATCH_SIZE);
        if (count == 0)
            break;
        status = count < 0 ? EXIT_FAILURE : sender_send(sender, messages, (size_t)count);
    }
    return status;
}

static int publish(struct lanebus *bus, const struct arguments *arguments, struct reader *reader)
{
    const struct pub *pub = arguments->own;
    struct lanebus_producer_options open = { .size = sizeof open,
                                             .settings = &arguments->settings };
    struct sender sender = { 0 };
    int status = status_of(lanebus_producer_open(bus, arguments->channel, &open, &sender.producer));
    if (status != EXIT_SUCCESS)
        return status;

    status = prepare_producer(pub, sender.producer);
    if (status == EXIT_SUCCESS)
        status = pub->messages ? send_arguments(&sender, pub->messages)
                               : send_input(bus, &sender, reader);
    sender_finish(&sender, status);
    return status;
}

int command_pub(int argc, char **argv)
{
    struct pub pub = { .qos.size = sizeof pub.qos, .timeout_ns = UNSTATED };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &pub);
    struct reader reader;
    struct lanebus *bus = NULL;

    int status = open_input(&pub, &reader);
    if (status == EXIT_SUCCESS)
        status = bus_connect_or_start(&bus);
    if (status == EXIT_SUCCESS)
        status = publish(bus, &arguments, &reader);
    lanebus_close(&bus);
    reader_close(&reader);
    return status;
}

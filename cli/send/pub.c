/* lanebus pub: sends its arguments, a file or its standard input to a channel. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/reader.h"
#include "cli/send/confirmation.h"
#include "cli/send/durability.h"
#include "cli/send/sender.h"
#include "cli/send/transaction.h"

#define BATCH_SIZE 256

struct pub {
    char **messages; /* ends in NULL, as argv does */
    const char *file;
    unsigned wait_for;
    enum lanebus_delivery_mode delivery_mode;
    bool transaction;
    struct send_options send;
};

enum { KEY_FILE = FIRST_OTHER_KEY, KEY_WAIT_FOR, KEY_DELIVERY_MODE, KEY_TRANSACTION };

static const struct argp_option options[] = {
    { "priority", KEY_PRIORITY, "N", .doc = PRIORITY_HELP },
    { "ttl", KEY_TTL, "DURATION", .doc = TTL_HELP },
    { "delivery-mode", KEY_DELIVERY_MODE, "MODE",
      .doc = "persistent or transient (default: persistent if the channel has persist=all)" },
    { "transaction", KEY_TRANSACTION,
      .doc = "Send all the messages, at the end of the input, or none" },
    { "file", KEY_FILE, "FILE", .doc = "Send FILE as one message; - is standard input" },
    { "property", KEY_PROPERTY, PROPERTY_FORM, .doc = "Give each message " PROPERTY_HELP },
    { "wait-for", KEY_WAIT_FOR, "N", .doc = "First wait until N consumers are attached" },
    { "timeout", KEY_TIMEOUT, "DURATION", .doc = SEND_TIMEOUT_HELP },
    { 0 },
};

static enum lanebus_delivery_mode argument_delivery_mode(struct argp_state *state, const char *text)
{
    if (strcasecmp(text, "persistent") == 0)
        return LANEBUS_PERSISTENT;
    if (strcasecmp(text, "transient") != 0)
        misuse(state, "--delivery-mode is \"%s\"; it must be persistent or transient", text);
    return LANEBUS_TRANSIENT;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct pub *pub = arguments->own;
    switch (key) {
    case KEY_FILE:
        if (pub->file)
            misuse(state, "--file is given twice; it takes one file");
        pub->file = value;
        return 0;
    case KEY_WAIT_FOR:
        pub->wait_for = (unsigned)argument_number(state, "--wait-for", value, 0, UINT_MAX);
        return 0;
    case KEY_DELIVERY_MODE:
        pub->delivery_mode = argument_delivery_mode(state, value);
        return 0;
    case KEY_TRANSACTION:
        pub->transaction = true;
        return 0;
    case ARGP_KEY_ARGS:
        pub->messages = state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        if (!!pub->messages + !!pub->file + !!arguments->framing > 1)
            misuse(state, "give only one of MESSAGE, --file and --framing");
        return 0;
    default:
        return send_options_parse(&pub->send, key, value, state);
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME [MESSAGE]...",
    .argp.doc = "Send each MESSAGE to the channel NAME, or else each line of standard input.\v"
                "Only the newline is taken off a line: a CR or a BOM is sent, and a blank line is "
                "an empty message. Put -- before a MESSAGE that starts with a dash.\n\n"
                "On a channel with persist=all it exits with 0 only once every message is on disk, "
                "and else says how many are known to be.\n\n"
                "On a channel with confirm=yes it then waits for the acknowledgements, names the "
                "consumers that failed, and exits with 1 if a message was never acknowledged.\n\n"
                "Examples:\n"
                "  lanebus pub alarms --priority 9 --ttl 2s 'pump 3 is dry'\n"
                "  tail -f app.log | lanebus pub logs --wait-for 1\n"
                "  lanebus pub jobs --queue --property width:int=640 cat.png\n"
                "  lanebus pub orders --transaction debit credit",
    .takes_channel = true,
    .help[SHARED_FRAMING] = "Read standard input as " FRAMING_HELP,
    .settings = SETTINGS_TO_REQUIRE,
};

static int prepare(const struct pub *pub, struct sender *sender)
{
    int r = lanebus_producer_set_delivery_mode(sender->producer, pub->delivery_mode);
    if (r == 0)
        r = sender_prepare(sender, pub->wait_for);
    if (r == 0 && pub->transaction)
        r = lanebus_transaction_begin(sender->producer);
    return status_of(r);
}

static int send_arguments(struct sender *sender, char **texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    struct iovec *messages = calloc(count + 1, sizeof *messages);
    if (!messages)
        return out_of_memory();
    for (size_t i = 0; i < count; i++)
        messages[i] = (struct iovec){ texts[i], strlen(texts[i]) };
    int status = sender_send(sender, messages, count);
    free(messages);
    return status;
}

static int send_input(const struct pub *pub, struct sender *sender, struct reader *reader)
{
    int status = EXIT_SUCCESS;
    reader_fit(reader, sender->producer);
    while (status == EXIT_SUCCESS) {
        struct iovec messages[BATCH_SIZE];
        ssize_t count = reader_next(reader, messages, BATCH_SIZE);
        if (count == 0)
            break;
        if (count < 0)
            return EXIT_FAILURE;
        /* After the wait for input, in which the disk may have caught up. */
        if (!pub->transaction)
            status = durability_keep_up(sender);
        if (status == EXIT_SUCCESS)
            status = sender_send(sender, messages, (size_t)count);
    }
    return status;
}

static int send_all(const struct pub *pub, struct sender *sender, struct reader *reader)
{
    int status =
        pub->messages ? send_arguments(sender, pub->messages) : send_input(pub, sender, reader);
    if (pub->transaction)
        status = transaction_end(sender, status);
    /* Also after a failure, so that the user can go on from the first message that was refused. */
    int disk_status = durability_await(sender);
    return status == EXIT_SUCCESS ? disk_status : status;
}

static int publish(struct lanebus *bus, const struct arguments *arguments, struct reader *reader)
{
    const struct pub *pub = arguments->own;
    struct lanebus_producer_options open = { .size = sizeof open,
                                             .settings = &arguments->settings };
    struct sender sender = { .options = &pub->send };
    int status = status_of(lanebus_producer_open(bus, arguments->channel, &open, &sender.producer));
    if (status != EXIT_SUCCESS)
        return status;

    status = prepare(pub, &sender);
    if (status == EXIT_SUCCESS)
        status = send_all(pub, &sender, reader);
    if (status == EXIT_SUCCESS)
        status = confirmation_await(&sender, send_options_patience(&pub->send));
    sender_finish(&sender, status);
    return status;
}

int command_pub(int argc, char **argv)
{
    struct pub pub = { .send = send_options_default(TIMEOUT_UNSTATED) };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &pub);
    struct reader reader;
    struct lanebus *bus = NULL;

    /* Before the bus is touched, so that a wrong path fails at once. */
    int status = reader_open(&reader, pub.file,
                             pub.file ? &framing_whole : framing_or_lines(arguments.framing));
    if (status == EXIT_SUCCESS)
        status = bus_connect_or_start(&bus);
    if (status == EXIT_SUCCESS)
        status = publish(bus, &arguments, &reader);
    lanebus_close(&bus);
    reader_close(&reader);
    lanebus_properties_free(&pub.send.properties);
    return status;
}

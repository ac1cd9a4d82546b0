/* lanebus request: sends one message and prints the reply. */
#include <stdlib.h>
#include <string.h>

#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/reader.h"
#include "cli/receive/message_json.h"
#include "cli/receive/printer.h"
#include "cli/send/send_options.h"
#include "shm/base.h"

#define DEFAULT_TIMEOUT_NS (10 * NS_PER_S)

struct request {
    char *message;
    struct send_options send;
};

static const struct argp_option options[] = {
    { "priority", KEY_PRIORITY, "N", .doc = PRIORITY_HELP },
    { "property", KEY_PROPERTY, PROPERTY_FORM, .doc = "Give the request " PROPERTY_HELP },
    { "timeout", KEY_TIMEOUT, "DURATION",
      .doc = "Fail, and let the request expire, after this long without a reply (default: 10s)" },
    { 0 },
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct request *request = ((struct arguments *)state->input)->own;
    if (key != ARGP_KEY_ARG || request->message)
        return send_options_parse(&request->send, key, value, state);
    request->message = value;
    return 0;
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "NAME [MESSAGE]",
    .argp.doc = "Send MESSAGE, or else all of standard input, to the channel NAME, and print the "
                "reply.\v"
                "With nobody serving the channel it fails at once. A newline is added to a reply "
                "that does not end in one.\n\n"
                "Example:\n"
                "  lanebus sub shout --exec 'tr a-z A-Z' --reply &\n"
                "  lanebus request shout hello",
    .takes_channel = true,
    .help[SHARED_JSON] = "Write the reply as a JSON object, " MESSAGE_JSON_HELP,
    .help[SHARED_FRAMING] = "Write the reply as " FRAMING_HELP,
};

static int print_reply(const struct arguments *arguments, struct lanebus_message reply)
{
    /* The output of most commands is a line already. */
    bool as_line = !arguments->json && framing_or_lines(arguments->framing) == &framing_lines;
    if (as_line && reply.size > 0 && ((const char *)reply.data)[reply.size - 1] == '\n')
        reply.size--;
    return printer_print(arguments, &reply, 1);
}

static int ask(struct lanebus *bus, const struct arguments *arguments, struct reader *input)
{
    const struct request *request = arguments->own;
    const struct lanebus_producer_options open = { .size = sizeof open,
                                                   .if_missing = LANEBUS_MISSING_FAIL };
    struct lanebus_producer *producer = NULL;
    int r = lanebus_producer_open(bus, arguments->channel, &open, &producer);
    if (r < 0)
        return status_of(r);

    struct iovec payload = { request->message, request->message ? strlen(request->message) : 0 };
    reader_fit(input, producer);
    if (!request->message && reader_next(input, &payload, 1) < 0)
        return EXIT_FAILURE;

    struct lanebus_qos qos = send_options_qos(&request->send, producer);
    struct lanebus_message reply;
    r = lanebus_request(producer, payload.iov_base, payload.iov_len, &qos, &reply,
                        request->send.timeout_ns);
    return r < 0 ? status_of(r) : print_reply(arguments, reply);
}

int command_request(int argc, char **argv)
{
    struct request request = { .send = send_options_default(DEFAULT_TIMEOUT_NS) };
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &request);
    struct reader input;
    struct lanebus *bus = NULL;

    int status = reader_open(&input, NULL, &framing_whole);
    if (status == EXIT_SUCCESS)
        status = bus_connect(&bus);
    if (status == EXIT_SUCCESS)
        status = ask(bus, &arguments, &input);
    lanebus_close(&bus);
    reader_close(&input);
    lanebus_properties_free(&request.send.properties);
    return status;
}

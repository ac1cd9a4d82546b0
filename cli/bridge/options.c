#include "cli/bridge/options.h"

#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "shm/base.h"

#define WORD_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum {
    KEY_ACCESS = FIRST_OPTION_KEY,
    KEY_OUT = KEY_ACCESS + ACCESS_COUNT,
    KEY_IN,
    KEY_BOTH,
    KEY_NAME,
    KEY_PREFIX,
    KEY_ACK_WAIT,
    KEY_LOSSY,
};

static const char *const variables[ACCESS_COUNT] = {
    [ACCESS_URL] = "NATS_URL",
    [ACCESS_USER] = "NATS_USER",
    [ACCESS_PASSWORD] = "NATS_PASSWORD",
    [ACCESS_TOKEN] = "NATS_TOKEN",
    [ACCESS_CREDS] = "NATS_CREDS",
    [ACCESS_NKEY] = "NATS_NKEY",
    [ACCESS_CERT] = "NATS_CERT",
    [ACCESS_KEY] = "NATS_KEY",
    [ACCESS_CA] = "NATS_CA",
};

static const struct argp_option option_list[] = {
    { "name", KEY_NAME, "BUS", .doc = "this bus's name: no other's, and the same at each start" },
    { "out", KEY_OUT, "NAME", .doc = "carry this channel to the server; may be repeated" },
    { "in", KEY_IN, "NAME", .doc = "carry this channel from the server; may be repeated" },
    { "both", KEY_BOTH, "NAME", .doc = "carry this topic both ways; may be repeated" },
    { "prefix", KEY_PREFIX, "SUBJECT", .doc = "what subjects start with (default: lanebus)" },
    { "lossy", KEY_LOSSY, .doc = "never hold a transient topic back; skip, and count that" },
    { "ack-wait", KEY_ACK_WAIT, "DURATION",
      .doc = "when JetStream delivers again what a dead bridge held (default: 10s)" },
    { .doc = "The server:" },
    { "server", 's', "URL", .doc = "or several, with commas; there is no default ($NATS_URL)" },
    { "user", KEY_ACCESS + ACCESS_USER, "USER", .doc = "without a password, a token ($NATS_USER)" },
    { "password", KEY_ACCESS + ACCESS_PASSWORD, "PASSWORD", .doc = "the user's ($NATS_PASSWORD)" },
    { "token", KEY_ACCESS + ACCESS_TOKEN, "TOKEN", .doc = "instead of a user ($NATS_TOKEN)" },
    { "creds", KEY_ACCESS + ACCESS_CREDS, "FILE", .doc = "a user's JWT and seed ($NATS_CREDS)" },
    { "nkey", KEY_ACCESS + ACCESS_NKEY, "FILE", .doc = "a user's seed ($NATS_NKEY)" },
    { "tlscert", KEY_ACCESS + ACCESS_CERT, "FILE", .doc = "our certificate ($NATS_CERT)" },
    { "tlskey", KEY_ACCESS + ACCESS_KEY, "FILE", .doc = "its private key ($NATS_KEY)" },
    { "tlsca", KEY_ACCESS + ACCESS_CA, "FILE", .doc = "the authorities to trust ($NATS_CA)" },
    { 0 },
};

static void add_route(struct bridge_options *options, const char *channel, bool out, bool in)
{
    size_t i = 0;
    while (i < options->route_count && strcmp(options->routes[i].channel, channel) != 0)
        i++;
    options->route_count += i == options->route_count;
    struct route *route = &options->routes[i];
    *route = (struct route){ channel, route->out || out, route->in || in };
}

static const char *argument_word(struct argp_state *state, const char *option, const char *text,
                                 bool dotted)
{
    size_t size = strlen(text);
    if (size == 0 || size > BRIDGE_WORD_MAX ||
        text[strspn(text, dotted ? WORD_BYTES "." : WORD_BYTES)] || text[0] == '.' ||
        text[size - 1] == '.' || strstr(text, ".."))
        misuse(state, "%s is \"%s\"; it must be 1 to %d letters, digits, - and _%s", option, text,
               BRIDGE_WORD_MAX, dotted ? ", with single dots between them" : "");
    return text;
}

static void complete(struct argp_state *state, struct bridge_options *options)
{
    const char **access = options->access;
    for (int i = 0; i < ACCESS_COUNT; i++) {
        const char *value = access[i] ? access[i] : getenv(variables[i]);
        access[i] = value && *value ? value : NULL;
    }
    if (!access[ACCESS_URL])
        misuse(state, "no server is given, and there is no default; give --server or NATS_URL");
    if (!options->name)
        misuse(state, "--name is missing; it tells this bus from the others");
    if (options->route_count == 0)
        misuse(state, "no channel is given; give --out, --in or --both");
    if (!access[ACCESS_CERT] != !access[ACCESS_KEY])
        misuse(state, "give both --tlscert and --tlskey, or neither");
    if (access[ACCESS_PASSWORD] && !access[ACCESS_USER])
        misuse(state, "--password needs --user");
    if (access[ACCESS_USER] && access[ACCESS_TOKEN])
        misuse(state, "give only one of --user and --token");
    if (access[ACCESS_CREDS] && access[ACCESS_NKEY])
        misuse(state, "give only one of --creds and --nkey");
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct bridge_options *options = ((struct arguments *)state->input)->own;
    switch (key) {
    case 's':
        options->access[ACCESS_URL] = value;
        return 0;
    case KEY_ACCESS ... KEY_ACCESS + ACCESS_COUNT - 1:
        options->access[key - KEY_ACCESS] = value;
        return 0;
    case KEY_OUT:
    case KEY_IN:
    case KEY_BOTH:
        add_route(options, argument_name(state, "NAME", value), key != KEY_IN, key != KEY_OUT);
        return 0;
    case KEY_NAME:
        options->name = argument_word(state, "--name", value, false);
        return 0;
    case KEY_PREFIX:
        options->prefix = argument_word(state, "--prefix", value, true);
        return 0;
    case KEY_ACK_WAIT:
        options->ack_wait_ns = argument_duration(state, "--ack-wait", value);
        if (options->ack_wait_ns < NS_PER_S / 2 || options->ack_wait_ns > 3600 * NS_PER_S)
            misuse(state, "--ack-wait is \"%s\"; it must be from 500ms to 1h", value);
        return 0;
    case KEY_LOSSY:
        options->lossy = true;
        return 0;
    case ARGP_KEY_ARG: /* not quoted: it may be a secret that has lost its option */
        misuse(state, "unexpected argument; a channel goes after --out, --in or --both");
        return 0;
    case ARGP_KEY_END:
        complete(state, options);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp = { .options = option_list,
              .parser = parse_option,
              .doc = "Carry channels between buses through a NATS server.\v"
                     "Queues and persistent channels go through JetStream, and must exist before "
                     "the bridge starts. Other users can read a command line: give secrets in the "
                     "environment or in files." },
};

struct bridge_options bridge_options_parse(int argc, char **argv)
{
    struct bridge_options options = { .prefix = "lanebus",
                                      .ack_wait_ns = 10 * NS_PER_S,
                                      .routes = calloc((size_t)argc, sizeof(struct route)) };
    if (!options.routes)
        exit(out_of_memory());
    arguments_parse(&syntax, argc, argv, &options);
    return options;
}

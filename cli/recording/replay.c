/* lanebus replay: sends the messages of a recording again, or shows them. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/receive/message_json.h"
#include "cli/recording/listing.h"
#include "cli/recording/player.h"

struct replay {
    const char *path;
    double speed;
    bool prints, informs;
    struct choice *choices; /* with room for one per argument */
    size_t choice_count;
    struct outlets outlets;
};

enum { KEY_SPEED = FIRST_OTHER_KEY, KEY_CHANNEL, KEY_TO, KEY_WAIT_FOR, KEY_PRINT, KEY_INFO };

static const struct argp_option options[] = {
    { "speed", KEY_SPEED, "FACTOR", .doc = "As in 2 or 0.5, or max for no pauses (default: 1)" },
    { "channel", KEY_CHANNEL, "NAME", .doc = "Only this channel; may be repeated" },
    { "to", KEY_TO, "NAME",
      .doc = "Send the --channel before this option to NAME instead; with no --channel, send all" },
    { "wait-for", KEY_WAIT_FOR, "N", .doc = "First wait until each channel has N consumers" },
    { "ttl", KEY_TTL, "DURATION", .doc = TTL_HELP },
    { "timeout", KEY_TIMEOUT, "DURATION", .doc = SEND_TIMEOUT_HELP },
    { "print", KEY_PRINT, .doc = "Send nothing, and print the messages" },
    { "info", KEY_INFO, .doc = "Send nothing, and print a line for each channel" },
    { 0 },
};

static double argument_speed(struct argp_state *state, const char *text)
{
    if (strcasecmp(text, "max") == 0)
        return INFINITY;
    char *end = NULL;
    double speed = strtod(text, &end);
    if (*end || !(speed > 0))
        misuse(state, "--speed is \"%s\"; it must be a number above 0, as in 0.5, or max", text);
    return speed;
}

static void add_channel(struct argp_state *state, struct replay *replay, const char *name)
{
    for (size_t i = 0; i < replay->choice_count; i++)
        if (!replay->choices[i].channel)
            misuse(state, "--to must follow the --channel that it renames");
        else if (strcmp(replay->choices[i].channel, name) == 0)
            misuse(state, "--channel \"%s\" is given twice", name);
    replay->choices[replay->choice_count++].channel = argument_name(state, "--channel", name);
}

/* Without a --channel it is the choice of all. */
static struct choice *latest_choice(struct replay *replay)
{
    if (replay->choice_count == 0)
        replay->choice_count = 1;
    return &replay->choices[replay->choice_count - 1];
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    const struct arguments *arguments = state->input;
    struct replay *replay = arguments->own;
    switch (key) {
    case KEY_SPEED:
        replay->speed = argument_speed(state, value);
        return 0;
    case KEY_CHANNEL:
        add_channel(state, replay, value);
        return 0;
    case KEY_TO:
        if (latest_choice(replay)->target)
            misuse(state, "--to is given twice for one channel");
        latest_choice(replay)->target = argument_name(state, "--to", value);
        return 0;
    case KEY_WAIT_FOR:
        replay->outlets.wait_for =
            (unsigned)argument_number(state, "--wait-for", value, 0, UINT_MAX);
        return 0;
    case KEY_PRINT:
        replay->prints = true;
        return 0;
    case KEY_INFO:
        replay->informs = true;
        return 0;
    case ARGP_KEY_ARG:
        if (replay->path)
            return ARGP_ERR_UNKNOWN;
        replay->path = value;
        return 0;
    case ARGP_KEY_END:
        latest_choice(replay);
        if (!replay->path)
            misuse(state, "the recording's FILE is missing; - is standard input");
        if (replay->prints && replay->informs)
            misuse(state, "give only one of --print and --info");
        if (!replay->prints && (arguments->json || arguments->framing))
            misuse(state, "--json and --framing need --print");
        return 0;
    default:
        return send_options_parse(&replay->outlets.send, key, value, state);
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.args_doc = "FILE",
    .argp.doc = "Send the messages of a recording again, with their priorities, properties and "
                "timing.\v"
                "FILE comes from `lanebus record'; - is standard input. One that was cut short is "
                "replayed up to the cut. Damaged parts are left out, and the exit status is then "
                "1.\n\n"
                "Examples:\n"
                "  lanebus replay monday.rec --speed 10 --wait-for 1\n"
                "  lanebus replay monday.rec --channel alarms --to test/alarms\n"
                "  lanebus replay monday.rec --print --json",
    .help[SHARED_JSON] = "Print one JSON object per message, " MESSAGE_JSON_HELP,
    .help[SHARED_FRAMING] = "Print " FRAMING_HELP,
    .settings = SETTINGS_TO_REQUIRE,
};

static int send_again(struct replay *replay, struct source *source)
{
    struct lanebus *bus = NULL;
    int status = bus_connect_or_start(&bus);
    if (status != EXIT_SUCCESS)
        return status;
    status = outlets_open(&replay->outlets, bus, source);
    if (status == EXIT_SUCCESS)
        status = player_run(source, &replay->outlets, replay->speed);
    status = outlets_close(&replay->outlets, status);
    lanebus_close(&bus);
    return status;
}

int command_replay(int argc, char **argv)
{
    struct replay replay = { .speed = 1,
                             .choices = calloc((size_t)argc, sizeof *replay.choices),
                             .outlets.send = send_options_default(TIMEOUT_UNSTATED) };
    if (!replay.choices)
        return out_of_memory();
    struct arguments arguments = arguments_parse(&syntax, argc, argv, &replay);
    replay.outlets.settings = &arguments.settings;

    struct source source;
    int status = source_open(&source, replay.path, replay.choices, replay.choice_count);
    if (status == EXIT_SUCCESS)
        status = replay.prints    ? listing_messages(&source, &arguments)
                 : replay.informs ? listing_channels(&source)
                                  : send_again(&replay, &source);
    if (status == EXIT_SUCCESS)
        status = source_verdict(&source);
    source_close(&source);
    free(replay.choices);
    return status;
}

/* The commands that are one request to the daemon: create, set, delete and stop. */
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"

struct request {
    struct syntax syntax;
    bool starts_daemon;
    int (*make)(struct lanebus *bus, const char *channel, const struct lanebus_settings *settings);
};

static int run_request(const struct request *request, int argc, char **argv)
{
    struct arguments arguments = arguments_parse(&request->syntax, argc, argv, NULL);
    struct lanebus *bus = NULL;
    int status = request->starts_daemon ? bus_connect_or_start(&bus) : bus_connect(&bus);
    if (status == EXIT_SUCCESS)
        status = status_of(request->make(bus, arguments.channel, &arguments.settings));
    lanebus_close(&bus);
    return status;
}

int command_create(int argc, char **argv)
{
    static const struct request create = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Make a static channel, which stays until it is deleted.\v"
                           "If the channel exists, it must have the settings given here.\n\n"
                           "Example:\n"
                           "  lanebus create frames --when-full oldest --max-bytes 256MiB",
        .syntax.takes_channel = true,
        .syntax.settings = SETTINGS_TO_CREATE,
        .starts_daemon = true,
        .make = lanebus_channel_create,
    };
    return run_request(&create, argc, argv);
}

static error_t require_setting(int key, char *value, struct argp_state *state)
{
    (void)value;
    const struct arguments *arguments = state->input;
    if (key == ARGP_KEY_SUCCESS && !arguments->settings.stated)
        misuse(state, "no setting is given; name at least one, as in --ttl 250ms");
    return ARGP_ERR_UNKNOWN;
}

int command_set(int argc, char **argv)
{
    static const struct request set = {
        .syntax.argp.parser = require_setting,
        .syntax.argp.args_doc = "NAME --SETTING VALUE...",
        .syntax.argp.doc = "Change settings of a live channel: all of those given, or none.\v"
                           "Example:\n"
                           "  lanebus set frames --ttl 250ms --history 1",
        .syntax.takes_channel = true,
        .syntax.settings = SETTINGS_TO_CHANGE,
        .make = lanebus_channel_set,
    };
    return run_request(&set, argc, argv);
}

static int delete_channel(struct lanebus *bus, const char *channel,
                          const struct lanebus_settings *settings)
{
    (void)settings;
    return lanebus_channel_delete(bus, channel);
}

int command_delete(int argc, char **argv)
{
    static const struct request delete = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Delete a channel.\v"
                           "Its producers fail at once, and its consumers when they have taken "
                           "what was stored.",
        .syntax.takes_channel = true,
        .make = delete_channel,
    };
    return run_request(&delete, argc, argv);
}

static int stop_daemon(struct lanebus *bus, const char *channel,
                       const struct lanebus_settings *settings)
{
    (void)channel;
    (void)settings;
    return lanebus_stop_daemon(bus);
}

int command_stop(int argc, char **argv)
{
    static const struct request stop = {
        .syntax.argp.doc = "End the daemon, and wait until it has left the bus.",
        .make = stop_daemon,
    };
    return run_request(&stop, argc, argv);
}

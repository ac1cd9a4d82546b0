/* The commands that manage channels and the daemon: create, set, delete and stop. */
#include "cli/commands.h"
#include "cli/manage/operation.h"

static int create_channel(struct lanebus *bus, const struct arguments *arguments)
{
    return lanebus_channel_create(bus, arguments->channel, &arguments->settings);
}

int command_create(int argc, char **argv)
{
    static const struct operation create = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Make a static channel, which stays until it is deleted.\v"
                           "If the channel exists, it must have the settings given here.\n\n"
                           "Examples:\n"
                           "  lanebus create frames --when-full oldest --max-bytes 256MiB\n"
                           "  lanebus create jobs --queue --ack-timeout 30s\n"
                           "  lanebus create orders --queue --persist all",
        .syntax.takes_channel = true,
        .syntax.settings = SETTINGS_TO_CREATE,
        .starts_daemon = true,
        .call = create_channel,
    };
    return operation_run(&create, argc, argv);
}

static error_t require_setting(int key, char *value, struct argp_state *state)
{
    (void)value;
    const struct arguments *arguments = state->input;
    if (key == ARGP_KEY_SUCCESS && !arguments->settings.stated)
        misuse(state, "no setting is given; name at least one, as in --ttl 250ms");
    return ARGP_ERR_UNKNOWN;
}

static int change_channel(struct lanebus *bus, const struct arguments *arguments)
{
    return lanebus_channel_set(bus, arguments->channel, &arguments->settings);
}

int command_set(int argc, char **argv)
{
    static const struct operation set = {
        .syntax.argp.parser = require_setting,
        .syntax.argp.args_doc = "NAME --SETTING VALUE...",
        .syntax.argp.doc = "Change settings of a live channel: all of those given, or none.\v"
                           "Example:\n"
                           "  lanebus set frames --ttl 250ms --history 1",
        .syntax.takes_channel = true,
        .syntax.settings = SETTINGS_TO_CHANGE,
        .call = change_channel,
    };
    return operation_run(&set, argc, argv);
}

static int delete_channel(struct lanebus *bus, const struct arguments *arguments)
{
    return lanebus_channel_delete(bus, arguments->channel);
}

int command_delete(int argc, char **argv)
{
    static const struct operation delete = {
        .syntax.argp.args_doc = "NAME",
        .syntax.argp.doc = "Delete a channel.\v"
                           "Its producers fail at once, and its consumers when they have taken "
                           "what was stored.",
        .syntax.takes_channel = true,
        .call = delete_channel,
    };
    return operation_run(&delete, argc, argv);
}

static int stop_daemon(struct lanebus *bus, const struct arguments *arguments)
{
    (void)arguments;
    return lanebus_stop_daemon(bus);
}

int command_stop(int argc, char **argv)
{
    static const struct operation stop = {
        .syntax.argp.doc =
            "End the daemon, and wait until it has left the bus.\v"
            "Channels that have no clients go with it, apart from what they have on disk. A signal "
            "to the daemon leaves them in shared memory for the next one.",
        .call = stop_daemon,
    };
    return operation_run(&stop, argc, argv);
}

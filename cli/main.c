/* lanebus: hands the command line to the command that it names. */
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/output.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    { "pub", command_pub, "Send messages to a channel" },
    { "sub", command_sub, "Print the messages of a channel, or run a command for each" },
    { "request", command_request, "Send a message and print the reply" },
    { "peek", command_peek, "Print stored messages without taking them" },
    { "list", command_list, "List the channels" },
    { "stat", command_stat, "Show a channel's settings, losses and subscriptions" },
    { "top", command_top, "Watch rates, depths and losses, and who holds a channel back" },
    { "metrics", command_metrics, "Print all counters in Prometheus's text format" },
    { "record", command_record, "Write the messages of channels to a file" },
    { "replay", command_replay, "Send the messages of a recording again" },
    { "bridge", command_bridge, "Carry channels between buses through a NATS server" },
    { "bench", command_bench, "Measure latency and throughput on a private bus" },
    { "create", command_create, "Make a channel that stays until it is deleted" },
    { "set", command_set, "Change the settings of a live channel" },
    { "delete", command_delete, "Delete a channel" },
    { "purge", command_purge, "Drop stored messages" },
    { "retry", command_retry, "Have parked messages delivered again" },
    { "unsubscribe", command_unsubscribe, "Delete a named subscription" },
    { "check", command_check, "Check the journals in a state folder, with no daemon" },
    { "stop", command_stop, "End the daemon and its bus" },
    { 0 },
};

const char *argp_program_version = "lanebus " LANEBUS_VERSION;

struct invocation {
    const struct command *command;
    int index; /* of its name in argv */
};

static const struct command *find_command(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static error_t parse_command(int key, char *value, struct argp_state *state)
{
    struct invocation *invocation = state->input;
    switch (key) {
    case ARGP_KEY_ARG:
        *invocation = (struct invocation){ find_command(value), state->next - 1 };
        if (!invocation->command)
            misuse(state, "\"%s\" is not a command", value);
        state->next = state->argc; /* the rest is the command's */
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_state_help(state, stderr,
                        (ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK) | ARGP_HELP_EXIT_ERR);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Puts the list of commands after the program's description. argp frees the result. */
static char *add_commands(int key, const char *text, void *input)
{
    (void)input;
    char *help = NULL;
    size_t size = 0;
    FILE *stream = key == ARGP_KEY_HELP_PRE_DOC ? open_memstream(&help, &size) : NULL;
    if (!stream)
        return (char *)text;
    fprintf(stream, "%s\n\nCommands:", text);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "\n  %-12s %s", command->name, command->summary);
    fclose(stream);
    return help;
}

static const struct argp program = {
    .parser = parse_command,
    .args_doc = "COMMAND [ARGUMENT]...",
    .doc = "Send, receive and watch messages on a shared-memory bus.\v"
           "`lanebus COMMAND --help' describes a command.\n\n"
           "The bus is in $LANEBUS_DIR, else $XDG_RUNTIME_DIR/lanebus, else /tmp/lanebus-UID. "
           "Unless LANEBUS_DIR is set, pub, sub, create, record, replay and bridge start a daemon "
           "if none runs.\n\n"
           "Exit status: 0 on success, 1 on failure, 2 if the command line is wrong.",
    .help_filter = add_commands,
};

/* A closed standard descriptor would go to the daemon's socket, and our output with it.
 * An O_PATH descriptor holds the number, and still fails every read and write. */
static void hold_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/", O_PATH);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    hold_standard_descriptors();
    /* Text on the bus is UTF-8 whatever the user's locale. Without this one, only ASCII shows. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* If our parent ignored SIGCHLD, the exit status of our children would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    /* Whole lines, so that those of two processes do not mix. */
    setlinebuf(stderr);

    struct invocation invocation = { 0 };
    arguments_run_parser(&program, argc, argv, ARGP_IN_ORDER, &invocation);

    /* argp shows argv[0] in the command's usage and errors. */
    char title[32];
    snprintf(title, sizeof title, "lanebus %s", invocation.command->name);
    argv[invocation.index] = title;

    int status = invocation.command->run(argc - invocation.index, argv + invocation.index);
    return status == EXIT_SUCCESS ? output_flush() : status;
}

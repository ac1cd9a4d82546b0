/* lanebus list: one line for each channel. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/channel_json.h"
#include "cli/commands.h"
#include "cli/losses.h"
#include "cli/output.h"

static const struct syntax syntax = {
    .argp.doc = "List the channels, one per line, sorted by name.\v"
                "STORED messages are in the channel now; SENT counts all that it ever stored. "
                "`lanebus stat NAME' splits LOST by cause.",
    .json_help = "Write a JSON array of what `lanebus stat --json' gives for each",
};

/* The name comes last: it may be long, and may hold spaces. */
static int print_table(const struct lanebus_stat *stat)
{
    printf("%-7s %9s %9s %9s %12s %9s  %s\n", "KIND", "PRODUCERS", "CONSUMERS", "STORED", "SENT",
           "LOST", "NAME");
    for (size_t i = 0; i < stat->channel_count; i++) {
        const struct lanebus_channel_stat *channel = stat->channels[i];
        printf("%-7s %9" PRIu32 " %9" PRIu32 " %9" PRIu64 " %12" PRIu64 " %9" PRIu64 "  ",
               channel->is_static ? "static" : "dynamic", channel->producers, channel->consumers,
               channel->messages, channel->sent, loss_total(&channel->losses));
        output_line(channel->name);
    }
    return EXIT_SUCCESS;
}

static int print_json(const struct lanebus_stat *stat)
{
    json_t *array = json_array();
    for (size_t i = 0; i < stat->channel_count; i++)
        array = json_with_element(array, channel_json(stat->channels[i]));
    return json_print(array);
}

int command_list(int argc, char **argv)
{
    struct arguments arguments = arguments_parse(&syntax, argc, argv, NULL);
    struct lanebus_stat *stat = NULL;
    int status = bus_stat(NULL, &stat);
    if (status == EXIT_SUCCESS)
        status = arguments.json ? print_json(stat) : print_table(stat);
    free(stat);
    return status;
}

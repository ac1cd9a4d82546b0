/* lanebus list: one line for each channel. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/inspect/channel_json.h"
#include "cli/inspect/figures.h"
#include "cli/inspect/losses.h"
#include "cli/output.h"

static const struct syntax syntax = {
    .argp.doc = "List the channels, one per line, sorted by name.\v"
                "STORED messages are in the channel now. Of those, HELD ones await their "
                "acknowledgement and PARKED ones a retry or a purge, counted once for each "
                "subscription. SENT counts all that the channel ever stored. "
                "`lanebus stat NAME' splits LOST by cause.",
    .help[SHARED_JSON] = "Write a JSON array of what `lanebus stat --json' gives for each",
};

/* The name comes last: it may be long, and may hold spaces. */
static int print_table(const struct lanebus_stat *stat)
{
    printf("%-5s %-8s %9s %9s %8s %6s %6s %11s %8s  %s\n", "KIND", "LIFETIME", "PRODUCERS",
           "CONSUMERS", "STORED", "HELD", "PARKED", "SENT", "LOST", "NAME");
    for (size_t i = 0; i < stat->channel_count; i++) {
        const struct lanebus_channel_stat *channel = stat->channels[i];
        struct unsettled unsettled = unsettled_total(channel);
        printf("%-5s %-8s %9" PRIu32 " %9" PRIu32, kind_name(channel), lifetime_name(channel),
               channel->producers, channel->consumers);
        printf(" %8" PRIu64 " %6" PRIu64 " %6" PRIu64 " %11" PRIu64 " %8" PRIu64 "  ",
               channel->messages, unsettled.held, unsettled.parked, channel->sent,
               loss_total(&channel->losses));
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

/* lanebus stat: all that is known of one channel. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/channel_json.h"
#include "cli/commands.h"
#include "cli/losses.h"
#include "cli/output.h"
#include "cli/units.h"

/* Starts a row of a section. */
#define ROW "  %-15s"

static const struct syntax syntax = {
    .argp.args_doc = "NAME",
    .argp.doc = "Show a channel's settings, its depth by lane, its losses by cause, and each "
                "subscription's backlog and process.",
    .takes_channel = true,
    .json_help = "Write one JSON object",
};

static void print_summary(const struct lanebus_channel_stat *channel)
{
    printf("Channel ");
    output_line(channel->name);
    printf(ROW "%s\n", "kind", channel->is_static ? "static" : "dynamic");
    printf(ROW "%" PRIu32 "\n", "producers", channel->producers);
    printf(ROW "%" PRIu32 "\n", "consumers", channel->consumers);
    printf(ROW "%" PRIu64 "\n", "sent", channel->sent);
    printf(ROW "%" PRIu64 " (%s)\n", "stored", channel->messages,
           rounded_size(channel->bytes).text);
    printf(ROW "%s (%s in use)\n", "memory", rounded_size(channel->memory).text,
           rounded_size(channel->memory_in_use).text);
}

static void print_settings(const struct lanebus_settings *settings)
{
    puts("\nSettings");
    const struct lanebus_setting_info *info;
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        lanebus_settings_format(settings, i, text);
        printf(ROW "%s\n", info->name, text);
    }
}

static void print_depth(const struct lanebus_channel_stat *channel)
{
    puts("\nDepth by lane");
    if (channel->messages == 0)
        puts("  all empty");
    for (int lane = LANEBUS_PRIORITY_MAX; lane >= 0; lane--)
        if (channel->depth[lane] > 0)
            printf("  priority %-6d%" PRIu64 "\n", lane, channel->depth[lane]);
}

static void print_losses(const struct lanebus_losses *losses)
{
    puts("\nLosses");
    for (const struct loss_cause *cause = loss_causes; cause->name; cause++)
        printf(ROW "%-10" PRIu64 " %s\n", cause->name, loss_count(losses, cause), cause->meaning);
}

static void print_subscriptions(const struct lanebus_channel_stat *channel)
{
    puts("\nSubscriptions");
    if (channel->subscription_count == 0) {
        puts("  none");
        return;
    }
    printf("  %9s %8s %9s %5s %8s  %s\n", "BACKLOG", "OLDEST", "MISSED", "LOSSY", "PID", "LABEL");
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &channel->subscriptions[i];
        int64_t age = subscription->oldest_age_ns;
        struct rounded oldest = age < 0 ? (struct rounded){ "-" } : rounded_duration(age);
        printf("  %9" PRIu64 " %8s %9" PRIu64 " %5s %8" PRId32 "  ", subscription->backlog,
               oldest.text, subscription->missed, subscription->lossy ? "yes" : "no",
               subscription->pid);
        output_line(subscription->label);
    }
}

static int print_sections(const struct lanebus_channel_stat *channel)
{
    print_summary(channel);
    print_settings(channel->settings);
    print_depth(channel);
    print_losses(&channel->losses);
    print_subscriptions(channel);
    return EXIT_SUCCESS;
}

int command_stat(int argc, char **argv)
{
    struct arguments arguments = arguments_parse(&syntax, argc, argv, NULL);
    struct lanebus_stat *stat = NULL;
    int status = bus_stat(arguments.channel, &stat);
    if (status == EXIT_SUCCESS)
        status = arguments.json ? json_print(channel_json(stat->channels[0]))
                                : print_sections(stat->channels[0]);
    free(stat);
    return status;
}

/* lanebus stat: all that is known of one channel. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/inspect/channel_json.h"
#include "cli/inspect/figures.h"
#include "cli/inspect/losses.h"
#include "cli/output.h"
#include "cli/units.h"

/* Starts a row of a section. */
#define ROW "  %-15s"

static const struct syntax syntax = {
    .argp.args_doc = "NAME",
    .argp.doc =
        "Show a channel's settings, its journal, its depth by lane, its losses by cause, its "
        "sender threads, and each subscription's backlog and processes.\v"
        "BACKLOG messages wait for delivery, HELD ones for their acknowledgement, and "
        "PARKED ones for a retry or a purge. OLDEST is the age of the backlog.",
    .takes_channel = true,
    .help[SHARED_JSON] = "Write one JSON object",
};

static void print_summary(const struct lanebus_channel_stat *channel)
{
    printf("Channel ");
    output_line(channel->name);
    printf(ROW "%s\n", "kind", kind_name(channel));
    printf(ROW "%s\n", "lifetime", lifetime_name(channel));
    printf(ROW "%" PRIu32 "\n", "producers", channel->producers);
    printf(ROW "%" PRIu32 "\n", "consumers", channel->consumers);
    printf(ROW "%" PRIu64 "\n", "sent", channel->sent);
    printf(ROW "%" PRIu64 " (%s)\n", "stored", channel->messages,
           rounded_size(channel->bytes).text);
    printf(ROW "%s (%s in use)\n", "memory", rounded_size(channel->memory).text,
           rounded_size(channel->memory_in_use).text);
}

static void print_journal(const struct lanebus_channel_stat *channel)
{
    puts("\nJournal");
    printf(ROW "%s\n", "size", rounded_size(channel->journal_size).text);
    printf(ROW "%s\n", "error",
           channel->journal_error ? strerror(-channel->journal_error) : "none");
    printf(ROW "%s\n", "was damaged", channel->journal_was_damaged ? "yes" : "no");
}

static void print_settings(const struct lanebus_settings *settings)
{
    puts("\nSettings");
    const struct lanebus_setting_info *info;
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        lanebus_settings_format(settings, i, text);
        printf(ROW, info->name);
        output_line(text);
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

static void print_senders(const struct lanebus_channel_stat *channel)
{
    puts("\nSender threads");
    if (channel->senders == 0)
        puts("  none");
    for (uint32_t block = 0; block < channel->senders; block++) {
        uint32_t size = block_size(channel, block);
        printf("  block %-9" PRIu32 "%" PRIu32 " consumer%s\n", block, size, plural(size));
    }
}

static void print_consumer(const struct lanebus_consumer_stat *consumer)
{
    printf("%4spid %" PRId32 ", holds %" PRIu64, "", consumer->pid, consumer->held);
    if (consumer->block >= 0)
        printf(", block %" PRId32, consumer->block);
    printf("%s: ", consumer->detached ? ", detached" : "");
    output_line(consumer->label);
}

static const char *subscription_type(const struct lanebus_subscription_stat *subscription)
{
    if (subscription->is_shared)
        return subscription->name[0] ? "named" : "queue";
    return subscription->lossy ? "lossy" : "own";
}

static void print_subscription(const struct lanebus_subscription_stat *subscription)
{
    int64_t age = subscription->oldest_age_ns;
    struct rounded oldest = age < 0 ? (struct rounded){ "-" } : rounded_duration(age);
    printf("  %-5s %9" PRIu64 " %8" PRIu64 " %8" PRIu64 " %8s %9" PRIu64 "  ",
           subscription_type(subscription), subscription->backlog, subscription->held,
           subscription->parked, oldest.text, subscription->missed);
    output_line(subscription->name[0] ? subscription->name : "-");
    for (size_t i = 0; i < subscription->consumer_count; i++)
        print_consumer(&subscription->consumers[i]);
}

static void print_subscriptions(const struct lanebus_channel_stat *channel)
{
    puts("\nSubscriptions");
    if (channel->subscription_count == 0)
        puts("  none");
    else
        printf("  %-5s %9s %8s %8s %8s %9s  %s\n", "TYPE", "BACKLOG", "HELD", "PARKED", "OLDEST",
               "MISSED", "NAME");
    for (size_t i = 0; i < channel->subscription_count; i++)
        print_subscription(&channel->subscriptions[i]);
}

static int print_sections(const struct lanebus_channel_stat *channel)
{
    print_summary(channel);
    if (has_journal(channel))
        print_journal(channel);
    print_settings(channel->settings);
    print_depth(channel);
    print_losses(&channel->losses);
    print_senders(channel);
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

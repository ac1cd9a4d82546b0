/* lanebus metrics: the stat of the whole bus, in Prometheus's text format. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/escape.h"
#include "cli/hex.h"
#include "cli/inspect/figures.h"
#include "cli/inspect/losses.h"

static const struct syntax syntax = {
    .argp.doc = "Print the figures of every channel, lane, subscription and consumer in "
                "Prometheus's text format.\v"
                "For node_exporter's textfile collector, write to a temporary file and rename it. "
                "If no daemon answers, nothing is printed and the exit status is 1.",
};

/* A counter if its name ends in _total, else a gauge. A value of NAN leaves the sample out. */
struct metric {
    const char *name;
    double value;
    const char *help;
};

/* What a sample describes. Each part that is not NULL adds its labels. */
struct subject {
    const struct lanebus_channel_stat *channel;
    const struct lanebus_subscription_stat *subscription;
    const struct lanebus_consumer_stat *consumer;
    const char *key, *value; /* one more label, which needs no escaping */
};

/* The format wants a metric's samples together, so the bus is walked once for each metric. */
struct walk {
    size_t index; /* of the metric, among those of its scope */
    bool has_more, has_heading;
};

/* A label must be UTF-8. Escaping alone could give two names one label, and so one series. */
static void print_label(const char *key, const char *text)
{
    char shown[4 * LANEBUS_NAME_MAX + 1] = "";
    FILE *stream = fmemopen(shown, sizeof shown, "w");
    if (!stream)
        exit(out_of_memory());
    escape_write(stream, text, strlen(text));
    fclose(stream);

    printf("%s=\"", key);
    for (const char *c = shown; *c; c++) {
        if (*c == '"' || *c == '\\')
            putchar('\\');
        putchar(*c);
    }
    if (strcmp(shown, text) != 0) {
        char *hex = hex_encode(text, strlen(text));
        if (!hex)
            exit(out_of_memory());
        printf("\",%s_hex=\"%s", key, hex);
        free(hex);
    }
    putchar('"');
}

static void print_labels(const struct subject *subject)
{
    putchar('{');
    print_label("channel", subject->channel->name);
    if (subject->subscription && subject->subscription->name[0]) {
        putchar(',');
        print_label("subscription", subject->subscription->name);
    }
    if (subject->consumer) {
        putchar(',');
        print_label("consumer", subject->consumer->label);
        printf(",pid=\"%" PRId32 "\",consumer_id=\"%" PRIu64 "\"", subject->consumer->pid,
               subject->consumer->id);
    }
    if (subject->key)
        printf(",%s=\"%s\"", subject->key, subject->value);
    putchar('}');
}

/* Prints the one of `metrics` that the walk is at. They end in an entry without a name. */
static void print_sample(struct walk *walk, struct subject subject, const struct metric *metrics)
{
    const struct metric *metric = &metrics[walk->index];
    walk->has_more = metric[1].name;
    if (isnan(metric->value))
        return;
    if (!walk->has_heading)
        printf("# HELP lanebus_%s %s\n# TYPE lanebus_%s %s\n", metric->name, metric->help,
               metric->name, strcmp(strrchr(metric->name, '_'), "_total") ? "gauge" : "counter");
    walk->has_heading = true;
    printf("lanebus_%s", metric->name);
    print_labels(&subject);
    printf(" %.15g\n", metric->value);
}

static void print_kind(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    const struct metric metrics[] = { { "channel_info", 1, "Tells a topic from a queue." }, { 0 } };
    print_sample(walk, (struct subject){ channel, .key = "kind", kind_name(channel) }, metrics);
}

static void print_channel(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    const struct lanebus_settings *settings = channel->settings;
    const struct metric metrics[] = {
        { "channel_sent_total", (double)channel->sent, "Messages ever stored." },
        { "channel_stored_messages", (double)channel->messages, "Messages stored now." },
        { "channel_stored_bytes", (double)channel->bytes, "Payload stored now." },
        { "channel_max_messages", (double)settings->max_messages, "The limit on stored messages." },
        { "channel_max_bytes", (double)settings->max_bytes, "The limit on stored payload." },
        { "channel_producers", channel->producers, "Attached producers." },
        { "channel_consumers", channel->consumers, "Attached consumers." },
        { "channel_max_producers", (double)settings->max_producers, "The limit on producers." },
        { "channel_max_consumers", (double)settings->max_consumers, "The limit on consumers." },
        { "channel_sender_threads", channel->senders, "Sender threads that run now." },
        { "channel_memory_bytes", (double)channel->memory, "Message memory that is backed." },
        { "channel_memory_in_use_bytes", (double)channel->memory_in_use,
          "Message memory that cannot be reused now." },
        { 0 },
    };
    print_sample(walk, (struct subject){ channel }, metrics);
}

static void print_journal(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    const struct metric metrics[] = {
        { "journal_size_bytes", (double)channel->journal_size, "The size of the journal." },
        { "journal_failing", channel->journal_error != 0, "1 while it cannot be written." },
        { "journal_was_damaged", channel->journal_was_damaged,
          "1 if it was damaged when the channel was restored from it." },
        { 0 },
    };
    if (has_journal(channel))
        print_sample(walk, (struct subject){ channel }, metrics);
}

static void print_lanes(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    for (int lane = 0; lane < LANEBUS_LANES; lane++) {
        const char digit[] = { (char)('0' + lane), '\0' };
        const struct metric metrics[] = {
            { "lane_stored_messages", (double)channel->depth[lane],
              "Messages stored now, by priority." },
            { 0 },
        };
        print_sample(walk, (struct subject){ channel, .key = "priority", digit }, metrics);
    }
}

static void print_losses(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    for (const struct loss_cause *cause = loss_causes; cause->name; cause++) {
        const struct metric metrics[] = {
            { "channel_lost_total", (double)loss_count(&channel->losses, cause),
              "Messages lost, by cause." },
            { 0 },
        };
        print_sample(walk, (struct subject){ channel, .key = "cause", cause->name }, metrics);
    }
}

static double oldest_age_seconds(const struct lanebus_subscription_stat *subscription)
{
    if (subscription->oldest_age_ns >= 0)
        return (double)subscription->oldest_age_ns / 1e9;
    return subscription->backlog ? NAN : 0;
}

static void print_subscriptions(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &channel->subscriptions[i];
        const struct metric metrics[] = {
            { "subscription_backlog_messages", (double)subscription->backlog,
              "Messages that wait for delivery." },
            { "subscription_held_messages", (double)subscription->held,
              "Messages that wait for their acknowledgement." },
            { "subscription_parked_messages", (double)subscription->parked,
              "Messages that wait for a retry or a purge." },
            { "subscription_oldest_age_seconds", oldest_age_seconds(subscription),
              "The age of the backlog." },
            { "subscription_missed_total", (double)subscription->missed,
              "Messages that the subscription lost." },
            { "subscription_consumers", (double)subscription->consumer_count, "Its consumers." },
            { "subscription_lossy", subscription->lossy, "1 if it never holds the channel back." },
            { 0 },
        };
        /* A consumer's own subscription has no name, and goes by that consumer. */
        const struct lanebus_consumer_stat *owner =
            subscription->is_shared ? NULL : subscription->consumers;
        print_sample(walk, (struct subject){ channel, subscription, owner }, metrics);
    }
}

static void print_consumers(struct walk *walk, const struct lanebus_channel_stat *channel)
{
    for (size_t i = 0; i < channel->subscription_count; i++) {
        const struct lanebus_subscription_stat *subscription = &channel->subscriptions[i];
        for (size_t j = 0; j < subscription->consumer_count; j++) {
            const struct lanebus_consumer_stat *consumer = &subscription->consumers[j];
            const struct metric metrics[] = {
                { "consumer_held_messages", (double)consumer->held,
                  "Messages that the consumer has yet to acknowledge." },
                { "consumer_detached", consumer->detached,
                  "1 if it passed its ack-timeout and was detached." },
                { 0 },
            };
            print_sample(walk, (struct subject){ channel, subscription, consumer }, metrics);
        }
    }
}

static void print_bus(const struct lanebus_stat *stat)
{
    static void (*const scopes[])(struct walk *, const struct lanebus_channel_stat *) = {
        print_kind,    print_channel,       print_lanes,     print_losses,
        print_journal, print_subscriptions, print_consumers,
    };
    printf("# HELP lanebus_channels Channels that this user may see.\n"
           "# TYPE lanebus_channels gauge\n"
           "lanebus_channels %zu\n",
           stat->channel_count);
    for (size_t scope = 0; scope < sizeof scopes / sizeof *scopes; scope++) {
        struct walk walk = { .has_more = true };
        for (size_t index = 0; walk.has_more; index++) {
            walk = (struct walk){ index };
            for (size_t i = 0; i < stat->channel_count; i++)
                scopes[scope](&walk, stat->channels[i]);
        }
    }
}

int command_metrics(int argc, char **argv)
{
    arguments_parse(&syntax, argc, argv, NULL);
    struct lanebus_stat *stat = NULL;
    int status = bus_stat(NULL, &stat);
    if (status == EXIT_SUCCESS)
        print_bus(stat);
    free(stat);
    return status;
}

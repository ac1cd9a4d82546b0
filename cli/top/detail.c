#include "cli/top/detail.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/inspect/figures.h"
#include "cli/inspect/losses.h"
#include "cli/report.h"
#include "cli/top/cell.h"

#define CAPTION "  %-7s"

/* A subscription's line: two names, and the figures that take FIGURES_WIDTH with the indent. */
#define FIGURES       " %7s %7s %6s %6s %6s %6s\n"
#define FIGURES_WIDTH 47

static void write_title(FILE *out, const struct row *row, int width)
{
    const struct lanebus_channel_stat *channel = row->channel;
    fputs("  ", out);
    cell_write(out, channel->name, MIN(cell_width(channel->name), MAX(width - 20, 10)));
    fprintf(out, ": %s", trouble_name(row->diagnosis.trouble));
    if (channel->journal_error)
        fprintf(out, " (%s)", strerror(-channel->journal_error));
    fprintf(out, "; %s %s, %" PRIu32 " producer%s, %" PRIu32 " consumer%s\n",
            lifetime_name(channel), kind_name(channel), channel->producers,
            plural(channel->producers), channel->consumers, plural(channel->consumers));
}

static void write_graph(FILE *out, const char *caption, struct rounded now, const float *values,
                        int width)
{
    fprintf(out, CAPTION "%6s ", caption, now.text);
    cell_graph(out, values, MIN(MAX(width - 56, 8), HISTORY_LENGTH));
}

static void write_graphs(FILE *out, const struct row *row, int width)
{
    const struct lanebus_channel_stat *channel = row->channel;
    const struct history *history = &row->history;
    write_graph(out, "sent/s", rounded_rate(history->sent[0]), history->sent, width);
    fprintf(out, " %" PRIu64 " in all\n", channel->sent);
    write_graph(out, "stored", rounded_count((double)channel->messages), history->stored, width);
    fprintf(out, " of %" PRId64 "; %s of %s\n", channel->settings->max_messages,
            rounded_size(channel->bytes).text,
            rounded_size((uint64_t)channel->settings->max_bytes).text);
    write_graph(out, "lost/s", rounded_rate(history->lost[0]), history->lost, width);
    fprintf(out, " %" PRIu64 " in all\n", loss_total(&channel->losses));
}

static void write_lanes(FILE *out, const struct lanebus_channel_stat *channel)
{
    fprintf(out, CAPTION "%s", "lanes", channel->messages ? "" : " all empty");
    for (int lane = LANEBUS_PRIORITY_MAX; lane >= 0; lane--)
        if (channel->depth[lane] > 0)
            fprintf(out, " [%d] %s", lane, rounded_count((double)channel->depth[lane]).text);
    fputc('\n', out);
}

static void write_losses(FILE *out, const struct lanebus_losses *losses)
{
    fprintf(out, CAPTION "%s", "losses", loss_total(losses) ? "" : " none");
    for (const struct loss_cause *cause = loss_causes; cause->name; cause++) {
        uint64_t count = loss_count(losses, cause);
        if (count > 0)
            fprintf(out, " %s %s ", cause->name, rounded_count((double)count).text);
    }
    fputc('\n', out);
}

static void write_names(FILE *out, const char *subscription, const char *consumer, int width)
{
    int each = MIN(MAX((width - FIGURES_WIDTH) / 2, 8), 48);
    fputs("  ", out);
    cell_write(out, subscription, each);
    fputc(' ', out);
    cell_write(out, consumer, each);
}

/* Writes the names, and returns the text for the column of pids. */
static struct rounded write_consumer(FILE *out, const char *subscription,
                                     const struct lanebus_consumer_stat *consumer, int width)
{
    char label[LANEBUS_LABEL_MAX + sizeof " (detached)"];
    struct rounded pid;
    snprintf(label, sizeof label, "%s%s", consumer->label, consumer->detached ? " (detached)" : "");
    snprintf(pid.text, sizeof pid.text, "%" PRId32, consumer->pid);
    write_names(out, subscription, label, width);
    return pid;
}

static const char *shown_name(const struct lanebus_subscription_stat *subscription)
{
    if (subscription->name[0])
        return subscription->name;
    return subscription->is_shared ? "(queue)" : subscription->lossy ? "(lossy)" : "(own)";
}

/* A lone consumer shares its subscription's line. */
static void write_subscription(FILE *out, const struct lanebus_subscription_stat *subscription,
                               int width)
{
    size_t count = subscription->consumer_count;
    struct rounded pid = { "" };
    if (count == 1)
        pid = write_consumer(out, shown_name(subscription), subscription->consumers, width);
    else
        write_names(out, shown_name(subscription), count ? "" : "(nobody)", width);
    fprintf(out, FIGURES, pid.text, rounded_count((double)subscription->backlog).text,
            rounded_count((double)subscription->held).text,
            rounded_count((double)subscription->parked).text,
            rounded_count((double)subscription->missed).text,
            rounded_age(subscription->oldest_age_ns).text);

    for (size_t i = 0; count > 1 && i < count; i++) {
        const struct lanebus_consumer_stat *consumer = &subscription->consumers[i];
        pid = write_consumer(out, "", consumer, width);
        fprintf(out, FIGURES, pid.text, "", rounded_count((double)consumer->held).text, "", "", "");
    }
}

static int slowest_first(const void *a, const void *b)
{
    return compare_subscriptions(a, b);
}

static void write_subscriptions(FILE *out, const struct lanebus_channel_stat *channel, int width)
{
    size_t count = channel->subscription_count;
    struct lanebus_subscription_stat *sorted = count ? malloc(count * sizeof *sorted) : NULL;
    if (!sorted) {
        fputs(count ? "  out of memory\n" : "  no subscriptions\n", out);
        return;
    }
    memcpy(sorted, channel->subscriptions, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, slowest_first);
    write_names(out, "SUBSCRIPTION", "CONSUMER", width);
    fprintf(out, FIGURES, "PID", "BACKLOG", "HELD", "PARKED", "MISSED", "OLDEST");
    for (size_t i = 0; i < count; i++)
        write_subscription(out, &sorted[i], width);
    free(sorted);
}

void detail_write(FILE *out, const struct row *row, int width)
{
    write_title(out, row, width);
    write_graphs(out, row, width);
    write_lanes(out, row->channel);
    write_losses(out, &row->channel->losses);
    write_subscriptions(out, row->channel, width);
}

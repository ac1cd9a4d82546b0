#include "cli/top/table.h"

#include <math.h>

#include "cli/inspect/losses.h"
#include "cli/top/cell.h"
#include "shm/base.h"

static const struct {
    const char *title;
    int shown_from; /* the narrowest terminal that has it */
    int width;
    int max_width; /* 0 for a number, which is aligned to the right */
} columns[] = {
    [COLUMN_MARK] = { "", 0, 1, 1 },
    [COLUMN_CHANNEL] = { "CHANNEL", 0, 10, 80 },
    [COLUMN_STATE] = { "STATE", 120, 8, 8 },
    [COLUMN_SENT_RATE] = { "SENT/s", 60, 6 },
    [COLUMN_HISTORY] = { "HISTORY", 76, 7, 20 },
    [COLUMN_STORED] = { "STORED", 110, 6 },
    [COLUMN_FILL] = { "FILL", 0, 4 },
    [COLUMN_LANES] = { "9876543210", 96, LANEBUS_LANES, LANEBUS_LANES },
    [COLUMN_LOST_RATE] = { "LOST/s", 68, 6 },
    [COLUMN_LOST] = { "LOST", 140, 6 },
    [COLUMN_SLOWEST] = { "SLOWEST", 0, 9, 40 },
    [COLUMN_PID] = { "PID", 44, 7 },
    [COLUMN_BACKLOG] = { "BACKLOG", 36, 7 },
    [COLUMN_HELD] = { "HELD", 130, 6 },
    [COLUMN_OLDEST] = { "OLDEST", 52, 6 },
};

/* In the order in which they get spare room. Names need it most. */
static const enum column growing[] = { COLUMN_CHANNEL, COLUMN_SLOWEST, COLUMN_CHANNEL,
                                       COLUMN_SLOWEST, COLUMN_CHANNEL, COLUMN_HISTORY };

struct layout layout_for_width(int width)
{
    struct layout layout = { 0 };
    int spare = width + 1;
    for (enum column column = 0; column < COLUMNS_IN_ALL; column++) {
        if (width >= columns[column].shown_from) {
            layout.widths[column] = columns[column].width;
            spare -= columns[column].width + 1;
        }
    }
    for (int turn = 0; spare > 0 && turn < width; turn++) {
        enum column column = growing[turn % COUNT_OF(growing)];
        if (layout.widths[column] && layout.widths[column] < columns[column].max_width) {
            layout.widths[column]++;
            spare--;
        }
    }
    return layout;
}

static const char *slowest_name(const struct diagnosis *diagnosis)
{
    if (!diagnosis->slowest)
        return "";
    if (diagnosis->slowest->name[0])
        return diagnosis->slowest->name;
    return diagnosis->consumer ? diagnosis->consumer->label : "(nobody)";
}

struct layout layout_for_rows(const struct row *const *rows, size_t count)
{
    struct layout layout;
    int *widths = layout.widths;
    for (enum column column = 0; column < COLUMNS_IN_ALL; column++)
        widths[column] = column == COLUMN_HISTORY ? 0 : columns[column].width;
    for (size_t i = 0; i < count; i++) {
        int channel = cell_width(rows[i]->channel->name);
        int slowest = cell_width(slowest_name(&rows[i]->diagnosis));
        widths[COLUMN_CHANNEL] = MAX(widths[COLUMN_CHANNEL], channel);
        widths[COLUMN_SLOWEST] = MAX(widths[COLUMN_SLOWEST], slowest);
    }
    return layout;
}

static struct rounded number_in(enum column column, const struct row *row)
{
    const struct lanebus_subscription_stat *slowest = row->diagnosis.slowest;
    struct rounded number = { "" }, unknown = { "-" };
    switch (column) {
    case COLUMN_SENT_RATE:
        return row->has_rates ? rounded_rate(row->history.sent[0]) : unknown;
    case COLUMN_LOST_RATE:
        return row->has_rates ? rounded_rate(row->history.lost[0]) : unknown;
    case COLUMN_STORED:
        return rounded_count((double)row->channel->messages);
    case COLUMN_LOST:
        return rounded_count((double)loss_total(&row->channel->losses));
    case COLUMN_FILL: /* a reserve can take it far past its limit */
        snprintf(number.text, sizeof number.text, "%.0f%%", fmin(100 * row->diagnosis.fill, 999));
        return number;
    case COLUMN_PID:
        if (row->diagnosis.consumer)
            snprintf(number.text, sizeof number.text, "%d", row->diagnosis.consumer->pid);
        return number;
    case COLUMN_BACKLOG:
        return slowest ? rounded_count((double)slowest->backlog) : number;
    case COLUMN_HELD:
        return slowest ? rounded_count((double)slowest->held) : number;
    case COLUMN_OLDEST:
        return slowest ? rounded_age(slowest->oldest_age_ns) : number;
    default:
        return number;
    }
}

static void write_lanes(FILE *out, const struct lanebus_channel_stat *channel)
{
    float depths[LANEBUS_LANES];
    for (int lane = 0; lane < LANEBUS_LANES; lane++)
        depths[lane] = (float)channel->depth[lane];
    cell_graph(out, depths, LANEBUS_LANES);
}

static void write_cell(FILE *out, enum column column, int width, const struct row *row)
{
    switch (column) {
    case COLUMN_MARK:
        fputc(row->diagnosis.trouble ? '!' : ' ', out);
        break;
    case COLUMN_CHANNEL:
        cell_write(out, row->channel->name, width);
        break;
    case COLUMN_STATE:
        cell_write(out, trouble_name(row->diagnosis.trouble), width);
        break;
    case COLUMN_HISTORY:
        cell_graph(out, row->history.sent, width);
        break;
    case COLUMN_LANES:
        write_lanes(out, row->channel);
        break;
    case COLUMN_SLOWEST:
        cell_write(out, slowest_name(&row->diagnosis), width);
        break;
    default:
        fprintf(out, "%*s", width, number_in(column, row).text);
    }
}

/* With no row, the titles. */
static void write_line(FILE *out, const struct layout *layout, const struct row *row)
{
    for (enum column column = 0; column < COLUMNS_IN_ALL; column++) {
        int width = layout->widths[column];
        if (width == 0)
            continue;
        if (column > 0)
            fputc(' ', out);
        if (row)
            write_cell(out, column, width, row);
        else
            fprintf(out, "%*s", columns[column].max_width ? -width : width, columns[column].title);
    }
    fputc('\n', out);
}

void table_write_heading(FILE *out, const struct layout *layout)
{
    write_line(out, layout, NULL);
}

void table_write_row(FILE *out, const struct layout *layout, const struct row *row)
{
    write_line(out, layout, row);
}

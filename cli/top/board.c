#include "cli/top/board.h"

#include <stdlib.h>
#include <string.h>

#include "cli/inspect/losses.h"

static int compare_name_to_row(const void *name, const void *row)
{
    return strcmp(name, ((const struct row *)row)->channel->name);
}

/* Counters that went back belong to a new channel of the same name. */
static const struct row *earlier_row(const struct board *board,
                                     const struct lanebus_channel_stat *channel)
{
    if (board->count == 0)
        return NULL;
    const struct row *row =
        bsearch(channel->name, board->rows, board->count, sizeof *row, compare_name_to_row);
    bool continues = row && row->channel->sent <= channel->sent &&
                     loss_total(&row->channel->losses) <= loss_total(&channel->losses);
    return continues ? row : NULL;
}

static void push(float values[HISTORY_LENGTH], double value)
{
    memmove(values + 1, values, (HISTORY_LENGTH - 1) * sizeof *values);
    values[0] = (float)value;
}

static struct row next_row(const struct lanebus_channel_stat *channel, const struct row *earlier,
                           double seconds)
{
    const struct lanebus_channel_stat *before = earlier ? earlier->channel : channel;
    struct row row = { channel, diagnose(channel, &before->losses), .has_rates = earlier };
    if (earlier)
        row.history = earlier->history;
    uint64_t lost = loss_total(&channel->losses) - loss_total(&before->losses);
    push(row.history.sent, (double)(channel->sent - before->sent) / seconds);
    push(row.history.lost, (double)lost / seconds);
    push(row.history.stored, (double)channel->messages);
    return row;
}

bool board_update(struct board *board, struct lanebus_stat *stat, int64_t time_ns)
{
    struct board next = { stat, time_ns, calloc(stat->channel_count + 1, sizeof *next.rows) };
    if (!next.rows) {
        free(stat);
        return false;
    }
    double seconds = (double)(time_ns - board->time_ns) / 1e9;
    for (; next.count < stat->channel_count; next.count++) {
        const struct lanebus_channel_stat *channel = stat->channels[next.count];
        struct row *row = &next.rows[next.count];
        *row = next_row(channel, earlier_row(board, channel), seconds);
        next.troubled += row->diagnosis.trouble != TROUBLE_NONE;
        next.sent_rate += row->history.sent[0];
        next.lost_rate += row->history.lost[0];
    }
    board_free(board);
    *board = next;
    return true;
}

void board_free(struct board *board)
{
    free(board->stat);
    free(board->rows);
    *board = (struct board){ 0 };
}

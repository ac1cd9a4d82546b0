/* The latest stat, with what earlier ones add to it: each channel's rates and their history. */
#pragma once

#include "cli/top/diagnosis.h"

#define HISTORY_LENGTH 60

/* The newest value is first. A rate is 0 until it is measured. */
struct history {
    float sent[HISTORY_LENGTH], lost[HISTORY_LENGTH]; /* per second */
    float stored[HISTORY_LENGTH];
};

struct row {
    const struct lanebus_channel_stat *channel;
    struct diagnosis diagnosis;
    bool has_rates; /* not at the first sight of a channel */
    struct history history;
};

struct board {
    struct lanebus_stat *stat; /* NULL before the first */
    int64_t time_ns;
    struct row *rows; /* by name */
    size_t count, troubled;
    double sent_rate, lost_rate;
};

/* Takes `stat` over, and frees the rows from before. False if out of memory. */
bool board_update(struct board *board, struct lanebus_stat *stat, int64_t time_ns);
void board_free(struct board *board);

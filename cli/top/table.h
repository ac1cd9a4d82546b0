/* The table of channels, as lines of text. */
#pragma once

#include <stdio.h>

#include "cli/top/board.h"

enum column {
    COLUMN_MARK,
    COLUMN_CHANNEL,
    COLUMN_STATE,
    COLUMN_SENT_RATE,
    COLUMN_HISTORY,
    COLUMN_STORED,
    COLUMN_FILL,
    COLUMN_LANES,
    COLUMN_LOST_RATE,
    COLUMN_LOST,
    COLUMN_SLOWEST,
    COLUMN_PID,
    COLUMN_BACKLOG,
    COLUMN_HELD,
    COLUMN_OLDEST,
    COLUMNS_IN_ALL,
};

struct layout {
    int widths[COLUMNS_IN_ALL]; /* 0 leaves a column out */
};

/* The columns that a terminal of this width has room for. */
struct layout layout_for_width(int width);

/* Every column but the history, wide enough to cut no name. */
struct layout layout_for_rows(const struct row *const *rows, size_t count);

void table_write_heading(FILE *out, const struct layout *layout);
void table_write_row(FILE *out, const struct layout *layout, const struct row *row);

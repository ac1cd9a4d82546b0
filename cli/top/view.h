/* Which rows are shown, in what order, and which is selected. */
#pragma once

#include "cli/top/board.h"

enum order { BY_TROUBLE, BY_RATE, BY_FILL, BY_AGE, BY_LOSS, BY_NAME, ORDERS };
extern const char *const order_names[ORDERS];

struct view {
    enum order order;
    char filter[LANEBUS_NAME_MAX + 1];
    const struct row **rows; /* into the board */
    size_t count;
    size_t selected;
    char followed[LANEBUS_NAME_MAX + 1]; /* the selection stays on it; if empty, on the first row */
};

/* To call after each change of the board, the order or the filter. False if out of memory. */
bool view_arrange(struct view *view, const struct board *board);

/* Selects the row this far away, or the nearest there is, and follows its channel. */
void view_move(struct view *view, long distance);
void view_select_first(struct view *view);

void view_free(struct view *view);

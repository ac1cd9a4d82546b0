/* Paints the view on the terminal. */
#pragma once

#include "cli/top/view.h"

struct screen {
    struct board board;
    struct view view;
    bool is_typing;     /* the filter */
    bool is_zoomed;     /* the selected channel has the whole screen */
    long table_scroll;  /* the first row that shows; painting keeps it in range */
    long detail_scroll; /* the same for the lines of a zoomed channel */
    long page;          /* how many rows the latest painting had room for */
};

/* Takes the terminal over. Returns an exit status, and has reported a failure. */
int screen_open(void);
void screen_close(void);

/* `alarm` says why the figures are not fresh; it is empty if they are. */
void screen_paint(struct screen *screen, const char *alarm);

/* lanebus top: rates, depths and losses, and who holds each channel back. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/bus.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/top/cell.h"
#include "cli/top/table.h"
#include "cli/top/watch.h"
#include "shm/base.h"

#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_INTERVAL_NS (3600 * NS_PER_S)

struct top {
    int64_t interval_ns;
    bool once;
    struct screen screen;
};

enum { OPTION_INTERVAL = FIRST_OPTION_KEY, OPTION_SORT, OPTION_FILTER, OPTION_ONCE };

#define ORDER_CHOICES "trouble, rate, fill, age, loss or name"

static const struct argp_option options[] = {
    { "interval", OPTION_INTERVAL, "DURATION", .doc = "The time between samples; default 1s" },
    { "sort", OPTION_SORT, "ORDER", .doc = "By " ORDER_CHOICES "; default trouble" },
    { "filter", OPTION_FILTER, "TEXT",
      .doc = "Only channels with TEXT in their name, or in a subscription's or a consumer's" },
    { "once", OPTION_ONCE,
      .doc = "Print the table after one interval, and end; the default without a terminal" },
    { 0 },
};

static enum order parse_order(struct argp_state *state, const char *text)
{
    for (enum order order = 0; order < ORDERS; order++)
        if (strcasecmp(order_names[order], text) == 0)
            return order;
    misuse(state, "--sort is \"%s\"; it must be " ORDER_CHOICES, text);
    return BY_TROUBLE;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct top *top = ((struct arguments *)state->input)->own;
    struct view *view = &top->screen.view;
    switch (key) {
    case OPTION_INTERVAL:
        top->interval_ns = argument_duration(state, "--interval", value);
        if (top->interval_ns < MIN_INTERVAL_NS || top->interval_ns > MAX_INTERVAL_NS)
            misuse(state, "--interval is %s; it must be from 10ms to 1h", value);
        return 0;
    case OPTION_SORT:
        view->order = parse_order(state, value);
        return 0;
    case OPTION_FILTER:
        if (snprintf(view->filter, sizeof view->filter, "%s", value) > LANEBUS_NAME_MAX)
            misuse(state, "--filter has %zu bytes; no name has more than %d", strlen(value),
                   LANEBUS_NAME_MAX);
        return 0;
    case OPTION_ONCE:
        top->once = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.doc = "Watch the channels, the most troubled first and then the busiest.\v"
                "SLOWEST is the subscription, or its consumer, that has most left to do; PID, "
                "BACKLOG and OLDEST are its own. A `!' marks a channel in trouble.\n\n"
                "Keys: Up, Down, PgUp, PgDn, Home and End select a channel; Enter gives it the "
                "whole screen; s changes the order; / filters; Esc goes back; q quits.",
};

static int take_sample(struct board *board)
{
    struct lanebus_stat *stat = NULL;
    int status = bus_stat(NULL, &stat);
    if (status == EXIT_SUCCESS && !board_update(board, stat, lanebus_now()))
        return out_of_memory();
    return status;
}

static int print_once(struct board *board, struct view *view, int64_t interval_ns)
{
    int status = take_sample(board);
    if (status == EXIT_SUCCESS) {
        struct timespec interval = timespec_from_ns(interval_ns);
        nanosleep(&interval, NULL);
        status = take_sample(board);
    }
    if (status != EXIT_SUCCESS)
        return status;
    if (!view_arrange(view, board))
        return out_of_memory();

    struct layout layout = layout_for_rows(view->rows, view->count);
    table_write_heading(stdout, &layout);
    for (size_t i = 0; i < view->count; i++)
        table_write_row(stdout, &layout, view->rows[i]);
    return EXIT_SUCCESS;
}

int command_top(int argc, char **argv)
{
    struct top top = { .interval_ns = NS_PER_S };
    struct screen *screen = &top.screen;
    arguments_parse(&syntax, argc, argv, &top);
    cell_choose_characters();
    int status = top.once || !output_is_terminal() || !isatty(STDIN_FILENO)
                     ? print_once(&screen->board, &screen->view, top.interval_ns)
                     : watch_bus(screen, top.interval_ns);
    view_free(&screen->view);
    board_free(&screen->board);
    return status;
}

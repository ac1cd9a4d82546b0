#include "cli/top/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "cli/report.h"
#include "cli/top/cell.h"
#include "cli/top/detail.h"
#include "cli/top/table.h"

#define ESCAPE_DELAY_MS 50

/* A lower terminal has no pane under the table. */
#define LINES_FOR_DETAIL 18

enum { PAIR_WARNING = 1, PAIR_DANGER };

static SCREEN *terminal;
static bool is_coloured;

int screen_open(void)
{
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal || !tigetstr("cup")) {
        if (terminal)
            screen_close();
        report("TERM is \"%s\", which is unknown or cannot move its cursor; set it, or use --once",
               getenv("TERM") ?: "");
        return EXIT_FAILURE;
    }
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);

    const char *no_color = getenv("NO_COLOR");
    is_coloured = has_colors() && !(no_color && *no_color);
    if (is_coloured) {
        start_color();
        short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
        init_pair(PAIR_WARNING, COLOR_YELLOW, background);
        init_pair(PAIR_DANGER, COLOR_RED, background);
    }
    return EXIT_SUCCESS;
}

void screen_close(void)
{
    endwin();
    delscreen(terminal);
}

static attr_t style_of(enum trouble trouble)
{
    if (trouble == TROUBLE_NONE)
        return A_NORMAL;
    int pair = trouble >= TROUBLE_LOSING ? PAIR_DANGER : PAIR_WARNING;
    return A_BOLD | (is_coloured ? COLOR_PAIR(pair) : 0);
}

/* Paints as much of the first line of `text` as fits, and returns the next line. */
static const char *paint_line(long y, attr_t style, const char *text)
{
    const char *end = strchrnul(text, '\n');
    int x = 0;
    wchar_t character;
    attrset(style);
    mvhline((int)y, 0, ' ' | style, COLS);
    for (int size; y < LINES && text < end && (size = mbtowc(&character, text, end - text)) > 0;
         text += size) {
        if ((x += wcwidth(character)) > COLS)
            break;
        addnwstr(&character, 1);
    }
    return *end ? end + 1 : end;
}

static void write_summary(FILE *out, const struct screen *screen, const char *alarm)
{
    const struct board *board = &screen->board;
    if (*alarm) {
        if (board->stat)
            fprintf(out, "%s old: ", rounded_duration(lanebus_now() - board->time_ns).text);
        cell_write(out, alarm, cell_width(alarm));
    } else if (board->stat) {
        fprintf(out, "lanebus: %zu channel%s, %zu in trouble; %s sent/s, %s lost/s", board->count,
                plural(board->count), board->troubled, rounded_rate(board->sent_rate).text,
                rounded_rate(board->lost_rate).text);
    }
    fputc('\n', out);
}

static void write_keys(FILE *out, const struct screen *screen)
{
    const struct view *view = &screen->view;
    if (screen->is_zoomed) {
        fputs("q quit  Enter back  Up/Down scroll\n", out);
        return;
    }
    if (!screen->is_typing)
        fprintf(out, "q quit  Up/Down select  Enter zoom  s sort: %s  ", order_names[view->order]);
    fputs(screen->is_typing || view->filter[0] ? "/ filter: " : "/ filter", out);
    cell_write(out, view->filter, cell_width(view->filter));
    fprintf(out, "%s  %zu/%zu\n", screen->is_typing ? "_  Enter keep  Esc clear" : "",
            view->count ? view->selected + 1 : 0, view->count);
}

/* The heading and up to `page` rows, which paint_table() then takes from the text. */
static void write_table(FILE *out, struct screen *screen)
{
    const struct view *view = &screen->view;
    long selected = (long)view->selected, count = (long)view->count;
    long first = MIN(screen->table_scroll, MIN(selected, count - screen->page));
    screen->table_scroll = first = MAX(first, MAX(selected - screen->page + 1, 0));

    struct layout layout = layout_for_width(COLS);
    table_write_heading(out, &layout);
    for (long i = first; i < MIN(count, first + screen->page); i++)
        table_write_row(out, &layout, view->rows[i]);
    if (count == 0 && screen->board.stat)
        fputs(view->filter[0] ? "  nothing matches the filter\n" : "  no channels\n", out);
}

static const char *paint_table(const struct screen *screen, const char *text)
{
    const struct view *view = &screen->view;
    text = paint_line(1, A_UNDERLINE, text);
    if (view->count == 0)
        return paint_line(2, A_NORMAL, text);
    for (long y = 0; y < screen->page && (size_t)(screen->table_scroll + y) < view->count; y++) {
        size_t i = (size_t)(screen->table_scroll + y);
        attr_t style = style_of(view->rows[i]->diagnosis.trouble);
        text = paint_line(2 + y, style | (i == view->selected ? A_REVERSE : 0), text);
    }
    return text;
}

/* From line `y` down to the keys. */
static void paint_detail(struct screen *screen, long y, const char *text)
{
    text = paint_line(y++, A_REVERSE, text);
    long room = LINES - 1 - y, left = 0;
    for (const char *c = text; *c; c++)
        left += *c == '\n';
    screen->detail_scroll = MAX(MIN(screen->detail_scroll, left - room), 0);
    for (long i = 0; i < screen->detail_scroll; i++, left--)
        text = strchr(text, '\n') + 1;

    for (; left > 0 && room > 0; left--, room--) {
        char more[48];
        snprintf(more, sizeof more, "  (%ld more lines)", left);
        text = paint_line(y++, A_NORMAL, room == 1 && left > 1 ? more : text);
    }
}

void screen_paint(struct screen *screen, const char *alarm)
{
    const struct view *view = &screen->view;
    screen->is_zoomed &= view->count > 0;
    long pane = screen->is_zoomed || LINES < LINES_FOR_DETAIL ? 0 : MIN(LINES / 2 - 1, 20);
    bool has_detail = view->count > 0 && (screen->is_zoomed || pane > 0);
    screen->page = MAX(LINES - 3 - pane, 1);

    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    write_summary(out, screen, alarm);
    write_keys(out, screen);
    if (!screen->is_zoomed)
        write_table(out, screen);
    if (has_detail)
        detail_write(out, view->rows[view->selected], COLS);

    if (fclose(out) == 0) {
        erase();
        attr_t style = *alarm ? style_of(TROUBLE_FULL) | A_REVERSE : A_BOLD;
        const char *next = paint_line(0, style, text);
        /* On the lowest terminals the keys give way to the table. */
        next = paint_line(MAX(LINES - 1, 3), A_BOLD, next);
        if (!screen->is_zoomed)
            next = paint_table(screen, next);
        if (has_detail)
            paint_detail(screen, screen->is_zoomed ? 1 : LINES - 1 - pane, next);
        refresh();
    }
    free(text);
}

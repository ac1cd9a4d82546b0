#include "cli/top/keys.h"

#include <curses.h>
#include <limits.h>
#include <string.h>
#include <sys/ttydefaults.h>

#define ESCAPE 0x1b
#define DELETE 0x7f
#define FAR    INT_MAX

static bool is_enter(int key)
{
    return key == '\n' || key == '\r' || key == KEY_ENTER;
}

/* How many lines the key moves by. */
static long distance_of(int key, long page)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -page;
    case KEY_NPAGE:
    case ' ':
        return page;
    case KEY_HOME:
    case 'g':
        return -FAR;
    case KEY_END:
    case 'G':
        return FAR;
    default:
        return 0;
    }
}

/* Each of these three returns whether the order or the filter may have changed. */
static bool press_while_typing(struct screen *screen, int key)
{
    char *filter = screen->view.filter;
    size_t length = strlen(filter);
    if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80)
            continue; /* to the first byte of the character */
    } else if (key == ESCAPE || key == CTRL('u')) {
        length = 0;
    } else if (key >= ' ' && key <= UCHAR_MAX && length < LANEBUS_NAME_MAX) {
        filter[length++] = (char)key;
    }
    filter[length] = '\0';
    screen->is_typing = key != ESCAPE && !is_enter(key);
    return true;
}

static bool press_while_zoomed(struct screen *screen, int key)
{
    screen->detail_scroll += distance_of(key, screen->page - 1);
    if (key == ESCAPE || is_enter(key)) {
        screen->is_zoomed = false;
        screen->detail_scroll = 0;
    }
    return false;
}

static bool press_in_table(struct screen *screen, int key)
{
    struct view *view = &screen->view;
    long distance = distance_of(key, screen->page);
    screen->is_typing = key == '/';
    screen->is_zoomed = is_enter(key);
    if (key == 's' || key == 'S')
        view->order = (view->order + (key == 's' ? 1 : ORDERS - 1)) % ORDERS;
    if (key == ESCAPE)
        view->filter[0] = '\0';

    bool rearranges = key == 's' || key == 'S' || key == ESCAPE;
    if (rearranges || screen->is_typing || distance == -FAR)
        view_select_first(view);
    else if (distance != 0 || screen->is_zoomed)
        view_move(view, distance);
    return rearranges;
}

enum key_outcome keys_handle(struct screen *screen)
{
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' && !screen->is_typing)
            return KEYS_QUIT;
        if (key == CTRL('l'))
            clearok(curscr, true);
        bool rearranges = screen->is_typing   ? press_while_typing(screen, key)
                          : screen->is_zoomed ? press_while_zoomed(screen, key)
                                              : press_in_table(screen, key);
        if (rearranges && !view_arrange(&screen->view, &screen->board))
            return KEYS_OUT_OF_MEMORY;
    }
    return KEYS_HANDLED;
}

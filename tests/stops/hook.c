/* Linked into the test and into its daemon. */
#include "tests/stops/hook.h"

#include "tests/stops/board.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The linker defines these. A point in a header is there once for each file that uses it. */
extern struct stop_point __start_stop_points[], __stop_stop_points[];

static struct board *board;
static bool is_victim;

static struct board_row *find_or_add_row(const struct stop_point *point)
{
    struct board_row *row = board->rows, *end = row + board->row_count;
    while (row < end && strcmp(row->name, point->name) != 0)
        row++;
    if (row == end) {
        if (++board->row_count > POINTS_MAX || strlen(point->name) >= sizeof(row->name))
            errx(EXIT_FAILURE, "the board has no room for stop point %s", point->name);
        snprintf(row->name, sizeof(row->name), "%s", point->name);
        row->line = point->line;
    }
    if (row->line != point->line)
        errx(EXIT_FAILURE, "two stop points are named %s", point->name);
    return row;
}

struct board *board_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || ftruncate(fd, sizeof(*board)) < 0)
        err(EXIT_FAILURE, "cannot open %s", path);
    board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (board == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %s", path);
    close(fd);
    for (struct stop_point *point = __start_stop_points; point != __stop_stop_points; point++)
        point->row = find_or_add_row(point);
    return board;
}

void board_become_victim(void)
{
    is_victim = true;
}

__attribute__((constructor)) static void open_board_in_daemon(void)
{
    const char *path = getenv(BOARD_VARIABLE);
    if (path && board_open(path)->victim_is_daemon)
        board_become_victim();
}

void stop_point_divert(const char *name, void (*detour)(void))
{
    bool is_known = false;
    for (struct stop_point *point = __start_stop_points; point != __stop_stop_points; point++) {
        if (strcmp(point->name, name) == 0) {
            point->detour = detour;
            is_known = true;
        }
    }
    if (!is_known)
        errx(EXIT_FAILURE, "there is no stop point %s", name);
}

void stop_point_reached(const struct stop_point *point)
{
    enum trap_state set = TRAP_SET;
    if (is_victim && board->state == TRAP_SET && ++point->row->hits == board->hit &&
        strcmp(point->name, board->point) == 0 &&
        atomic_compare_exchange_strong(&board->state, &set, TRAP_SPRUNG))
        raise(board->signal);

    void (*detour)(void) = point->detour;
    if (detour) {
        stop_point_divert(point->name, NULL);
        detour();
    }
}

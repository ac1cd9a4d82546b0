/* A file that the test shares with its victim: where to halt, and how often each point was hit. */
#ifndef TESTS_STOPS_BOARD_H
#define TESTS_STOPS_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>

/* Gives a daemon the board's path. */
#define BOARD_VARIABLE "LANEBUS_STOP_BOARD"

enum { POINTS_MAX = 512, POINT_NAME_SIZE = 64 };

enum trap_state { TRAP_OFF, TRAP_SET, TRAP_SPRUNG };

struct board_row {
    char name[POINT_NAME_SIZE];
    long line;
    _Atomic unsigned hits; /* by the victim, while the trap was set */
};

struct board {
    _Atomic enum trap_state state;
    bool victim_is_daemon;
    char point[POINT_NAME_SIZE];
    unsigned hit; /* from 1; 0 only counts */
    int signal;

    unsigned row_count;
    struct board_row rows[POINTS_MAX];
};

/* Maps it, making it if need be, and lists this program's points on it. */
struct board *board_open(const char *path);

/* From now on this process's hits count, and one of them may halt it. */
void board_become_victim(void);

/* This process calls `detour` when it next reaches the point, to stage a race or a death. */
void stop_point_divert(const char *name, void (*detour)(void));

#endif

/* One run of a scene, with one fault. */
#ifndef TESTS_STOPS_PLAY_H
#define TESTS_STOPS_PLAY_H

#include "tests/stops/board.h"
#include "tests/stops/scene.h"
#include "tests/support/fixture.h"

/* The last is killed after the peers have gone on for a while. */
enum fault { KILL, PAUSE, PAUSE_THEN_KILL, FAULTS };

extern const char *const fault_names[FAULTS];
extern const char *const victim_names[DAEMON + 1];

struct plot {
    const struct scene *scene;
    enum victim victim;
    const char *point;
    unsigned hit; /* from 1; 0 for no fault */
    enum fault fault;
};

/* Needs a fixture with no daemon yet. Returns the board, which has the hits. */
const struct board *play(struct fixture *given_fixture, const struct plot *given_plot);

#endif

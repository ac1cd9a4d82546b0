/* perf/rows.h: the rows of the table: the work, who enters, and the targets. */
#pragma once

#include "perf/shape.h"

#define MAX_ENTRANTS 9
#define MAX_TARGETS  4

enum role {
    ROLE_OURS,
    ROLE_PEER,      /* what a user might choose instead, for the same work */
    ROLE_YARDSTICK, /* a floor, or a peer at other work */
};

struct entrant {
    const char *name;
    const struct transport *transport; /* NULL if it was not built */
    void (*vary)(struct shape *shape); /* optional: how its work differs from the row's */
    enum role role;
};

enum bound {
    SPEED_AT_LEAST, /* `limit` times the reference's; a limit of 0 only shows the ratio */
    TIME_AT_MOST,   /* `limit` times the reference's; without one, `limit` in the row's unit */
};

/* In a row whose workload has parts, it holds for the part that comes off worst. */
struct target {
    const struct entrant *subject;
    enum bound bound;
    double limit;
    const struct entrant *reference;
};

/* Both lists end at their first empty element. */
struct row {
    const char *name, *title;
    const struct workload *workload;
    struct shape shape;    /* 0 producers or consumers stands for 1 */
    unsigned extra_length; /* further multiples of the duration, where samples come slowly */
    unsigned max_rounds;   /* where a run takes seconds; 0 for no limit */
    const struct entrant *entrants[MAX_ENTRANTS + 1];
    struct target targets[MAX_TARGETS + 1];
    const char *note;
};

extern const struct row rows[];
extern const size_t row_count;

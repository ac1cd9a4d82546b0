/* STOP_POINT() in the test build. Each use adds itself to a section: the list of points. */
#ifndef TESTS_STOPS_HOOK_H
#define TESTS_STOPS_HOOK_H

struct stop_point {
    const char *name;
    long line;
    struct board_row *row;
    void (*detour)(void);
};

void stop_point_reached(const struct stop_point *point);

#define STOP_POINT(point)                                                                          \
    do {                                                                                           \
        static struct stop_point stop_point_                                                       \
            __attribute__((section("stop_points"), used)) = { #point, __LINE__ };                  \
        stop_point_reached(&stop_point_);                                                          \
    } while (0)

#endif

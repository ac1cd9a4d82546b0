/* Makes CHANNEL as old as years of traffic would, and checks that its counters then pass a limit.
 * A narrow counter's limit is where it wraps. Those of the 64-bit ones are in a struct age. */
#ifndef TESTS_WRAP_AGE_H
#define TESTS_WRAP_AGE_H

#include "tests/support/fixture.h"

/* Each is a power of two; 0 stands for 2^64. */
struct age {
    uint64_t messages; /* counts of them that are compared by size, such as places in rings */
    uint64_t bytes;
    uint64_t others;
    uint64_t distance; /* how many steps before its limit each counter starts */
};

/* Creates the channel, with rings in all lanes of the first few producer slots, and restarts the
 * daemon. The channel has one further producer, which never sends. */
void age_create(struct fixture *fixture, const struct lanebus_settings *settings,
                struct age wanted);

/* Ages all other counters. Call it once the ends are open, while nobody uses them. */
void age_counters(void);

/* Fails unless, of each named field of shm/layout.h, some counter has passed its limit. */
#define assert_passed(...) assert_passed_at(ARGV(__VA_ARGS__), __FILE__, __LINE__)
void assert_passed_at(const char *const names[], const char *file, int line);

#endif

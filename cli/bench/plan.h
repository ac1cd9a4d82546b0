/* What `lanebus bench` is to measure, as its command line says. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum test { TEST_POLLING, TEST_SLEEPING, TEST_THROUGHPUT, TESTS };

extern const char *const test_names[TESTS];

struct plan {
    bool includes[TESTS];
    size_t size;
    uint64_t rate;       /* messages per second, in the latency tests */
    int64_t duration_ns; /* of each test on each transport */
    bool pinned;
    unsigned producer_cpu, consumer_cpu;
    const char *json_file, *svg_file; /* NULL unless given */
};

/* Ends the program on misuse. */
struct plan plan_parse(int argc, char **argv);

static inline bool plan_has_latency(const struct plan *plan)
{
    return plan->includes[TEST_POLLING] || plan->includes[TEST_SLEEPING];
}

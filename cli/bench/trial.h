/* One test on one transport, run by the driver in perf/. */
#pragma once

#include "cli/bench/plan.h"
#include "perf/run.h"

enum carrier { CARRIER_LANEBUS, CARRIER_SOCKET, CARRIERS };

extern const char *const carrier_names[CARRIERS];

struct trial {
    enum test test;
    enum carrier carrier;
    struct result result;
    bool fell_behind; /* so far that the producer gave up the rest of its schedule */
};

struct trials {
    struct trial each[TESTS * CARRIERS]; /* in the order of enum test */
    size_t count, latency_count;
};

/* The percentiles that the table and the JSON show. */
#define MARKS 5
extern const struct mark {
    const char *name;
    double percent;
} marks[MARKS];

/* Fills in the result, or says on stderr why not. It leaves nothing behind, even if a signal ends
 * the program. */
bool trial_run(struct trial *trial, const struct plan *plan);

double trial_latency_ns(const struct trial *trial, double percent);
double trial_messages_per_second(const struct trial *trial);

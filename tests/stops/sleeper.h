/* A taker on a thread of its own, which has no timeout to make up for a lost wake-up. */
#ifndef TESTS_STOPS_SLEEPER_H
#define TESTS_STOPS_SLEEPER_H

#include "tests/stops/taker.h"

struct sleeper {
    struct taker taker;
    bool polls; /* its descriptor, instead of blocking in a receive */
    struct task *task;
    _Atomic pid_t thread;
    int stop_fd;
};

/* Starts it if need be, and waits until it sleeps. */
void sleeper_settle(struct sleeper *sleeper);
void sleeper_stop(struct sleeper *sleeper);

#endif

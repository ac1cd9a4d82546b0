/* The random choices that make a channel: its settings and its clients. */
#pragma once

#include "tests/support/random.h"
#include "tests/support/wait.h"

enum { MAX_PRODUCERS = 4, MAX_SHARED = 2, MAX_WORKERS = 3, MAX_LONERS = 10 };

enum profile {
    PROFILE_STREAM,  /* a topic with much room and small messages, for volume */
    PROFILE_JOURNAL, /* a persistent queue */
    PROFILE_ANY,
};

struct plan {
    char name[32];
    struct lanebus_settings settings; /* as they are now */
    bool is_static, uses_ttl, changes_policy;
    unsigned producers;
    unsigned shared, workers; /* shared subscriptions, and the consumers of each */
    unsigned loners;          /* consumers with a subscription of their own */
    unsigned large_one_in;    /* how rare a message of any size is among the small ones */
    unsigned rest;            /* a producer rests this many times as long as it has worked */
};

static inline bool one_in(uint64_t *random, uint64_t count)
{
    return random_below(random, count) == 0;
}

/* Up to `most`, with every order of magnitude as likely as the next. */
uint64_t random_scale(uint64_t *random, uint64_t most);

struct plan plan_draw(enum profile profile, unsigned serial, uint64_t *random);

/* Changes some of the settings that can change on a live channel. */
void plan_change(struct plan *plan, uint64_t *random);

/* NULL for a queue's. */
const char *plan_subscription(const struct plan *plan, unsigned index);

bool plan_evicts(const struct plan *plan);
void plan_print(const struct plan *plan);

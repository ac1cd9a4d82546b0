/* One random run of operations, each made on a real channel and on the model, and compared. */
#ifndef TESTS_MODEL_TRIAL_H
#define TESTS_MODEL_TRIAL_H

#include "tests/model/model.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

enum { TRIAL_BATCH = 4, TRIAL_RECEIVE_BATCH = 64, TRIAL_MAX_BYTES = 1 << 20 };

/* What a trial may use. Where the bus promises no exact result, a plan leaves that case out. */
struct plan {
    int64_t order, when_full;
    unsigned policies; /* a bit for each that `when_full` may change to */
    int producers, lanes;
    bool history, lossy;
    bool is_long; /* a larger channel, and bursts in place of single sends and receives */
};

/* Each send is like the one before, but for the traits that change. */
enum trait { TRAIT_PRODUCER, TRAIT_FORM, TRAIT_SIZE, TRAIT_PRIORITY, TRAIT_TTL, TRAIT_TAG, TRAITS };

struct habit {
    bool is_formed; /* else every trait is yet to be chosen */
    bool own_qos;
    int form, priority;
    int64_t ttl_ms;
    size_t size, tag_size;
};

struct trial_producer {
    struct lanebus_producer *handle;
    int64_t priority, ttl_ms; /* MODEL_NONE while it follows the channel */
};

struct trial_consumer {
    struct lanebus_consumer *handle;
    uint64_t reported; /* the sum of its messages' `missed` */
    int held_count;    /* the messages of its latest receive */
    int held[TRIAL_RECEIVE_BATCH];
    const void *held_data[TRIAL_RECEIVE_BATCH];
};

struct trial {
    struct plan plan;
    struct lanebus *bus;
    uint64_t random;
    int number, step;
    struct trial_producer producers[MODEL_PRODUCERS];
    struct trial_consumer consumers[MODEL_CONSUMERS];
    int odds[TRAITS]; /* a trait changes once in so many sends; 0 for never */
    struct habit habit;
    struct lanebus_properties *properties;
    struct model model;
    char story[1 << 17];
    size_t story_size;
};

void trial_run(struct lanebus *bus, const struct plan *plan, int number, uint64_t seed);

/* The steps, for trial.c. */
void trial_send(struct trial *trial, int slot);
void trial_send_burst(struct trial *trial, int slot);
bool trial_receive(struct trial *trial, int index, int capacity); /* whether more may wait */
void trial_receive_burst(struct trial *trial, int index);
void trial_drain(struct trial *trial, int index);
void trial_drain_uncertain_history(struct trial *trial, int index);
bool trial_is_over(const struct trial *trial);
int trial_pick_priority(struct trial *trial);
int64_t trial_pick_lasting_ttl(struct trial *trial);

static inline int trial_pick(struct trial *trial, int64_t limit)
{
    return (int)random_below(&trial->random, (uint64_t)limit);
}

static inline bool trial_changes(struct trial *trial, enum trait trait)
{
    return !trial->habit.is_formed ||
           (trial->odds[trait] && !trial_pick(trial, trial->odds[trait]));
}

/* Adds a line to the story, whose end a failing trial prints. */
void trial_note(struct trial *trial, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define assert_agrees(trial, actual, expected)                                                     \
    trial_compare(trial, (int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)

_Noreturn void trial_fail(const struct trial *trial, const char *complaint, const char *file,
                          int line);
void trial_compare(const struct trial *trial, int64_t actual, int64_t expected, const char *what,
                   const char *file, int line);

#endif

/* Random operations give the same results on a channel as on a plain model of one. */
#include "tests/model/trial.h"
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/random.h"

#define POLICY(name) (1U << LANEBUS_FULL_##name)
#define NO_EVICTION  (POLICY(BLOCK) | POLICY(REJECT) | POLICY(NEWEST))
#define ANY_POLICY   (NO_EVICTION | POLICY(OLDEST) | POLICY(LOWEST))

enum { TRIALS_PER_POLICY = 6 };

/* Under order=any, "oldest" and "newest" are exact only within one ring. */
static void keep_to_what_is_exact(struct plan *plan)
{
    if (plan->order != LANEBUS_ORDER_ANY)
        return;
    if (plan->history || plan->lossy || plan->when_full == LANEBUS_FULL_OLDEST) {
        plan->producers = plan->lanes = 1;
    } else if (plan->when_full == LANEBUS_FULL_LOWEST) {
        plan->producers = 1;
        plan->policies = NO_EVICTION | POLICY(LOWEST);
    } else {
        plan->policies = NO_EVICTION;
    }
}

static void run_trials(struct fixture *f, bool history, bool lossy)
{
    uint64_t random = test_seed() * 4 + (history ? 2 : 0) + lossy;
    int number = 0;
    for (int64_t order = LANEBUS_ORDER_PRIORITY; order <= LANEBUS_ORDER_ANY; order++) {
        for (int64_t policy = LANEBUS_FULL_BLOCK; policy <= LANEBUS_FULL_REJECT; policy++) {
            for (int i = 0; i < TRIALS_PER_POLICY; i++) {
                struct plan plan = { order, policy, ANY_POLICY, .history = history,
                                     .lossy = lossy };
                plan.producers = 1 + i % MODEL_PRODUCERS;
                plan.lanes = 1 + (int)random_below(&random, i % 2 ? 4 : LANEBUS_LANES);
                keep_to_what_is_exact(&plan);
                trial_run(f->bus, &plan, number++, random_next(&random));
            }
        }
    }
}

static void every_order_and_policy_follows_the_model(void **state)
{
    run_trials(*state, false, false);
}

static void history_follows_the_model(void **state)
{
    run_trials(*state, true, false);
}

static void lossy_consumers_follow_the_model(void **state)
{
    run_trials(*state, false, true);
}

static void lossy_consumers_with_history_follow_the_model(void **state)
{
    run_trials(*state, true, true);
}

/* Each order, with one lane and producer, and with more of either. */
static void run_long_trials(struct fixture *f, int64_t policy, bool lossy)
{
    static const int shapes[][2] = {
        { 1, 1 }, { 1, LANEBUS_LANES }, { 3, 1 }, { 3, LANEBUS_LANES }
    };
    uint64_t random = test_seed() * 16 + (uint64_t)policy * 2 + lossy;
    int number = 0;
    for (int64_t order = LANEBUS_ORDER_PRIORITY; order <= LANEBUS_ORDER_ANY; order++) {
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            struct plan plan = { order,        policy,         1U << policy,   shapes[i][0],
                                 shapes[i][1], .lossy = lossy, .is_long = true };
            keep_to_what_is_exact(&plan);
            if (plan.producers == shapes[i][0] && plan.lanes == shapes[i][1])
                trial_run(f->bus, &plan, number++, random_next(&random));
        }
    }
}

static void long_streams_keep_every_field_of_every_message(void **state)
{
    run_long_trials(*state, LANEBUS_FULL_BLOCK, false);
}

static void long_floods_under_oldest_follow_the_model(void **state)
{
    run_long_trials(*state, LANEBUS_FULL_OLDEST, false);
}

static void long_floods_under_lowest_follow_the_model(void **state)
{
    run_long_trials(*state, LANEBUS_FULL_LOWEST, false);
}

static void long_floods_under_newest_follow_the_model(void **state)
{
    run_long_trials(*state, LANEBUS_FULL_NEWEST, false);
}

static void lossy_consumers_follow_the_model_in_long_runs(void **state)
{
    run_long_trials(*state, LANEBUS_FULL_REJECT, true);
    run_long_trials(*state, LANEBUS_FULL_OLDEST, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_order_and_policy_follows_the_model),
        BUS_TEST(history_follows_the_model),
        BUS_TEST(lossy_consumers_follow_the_model),
        BUS_TEST(lossy_consumers_with_history_follow_the_model),
        BUS_TEST(long_streams_keep_every_field_of_every_message),
        BUS_TEST(long_floods_under_oldest_follow_the_model),
        BUS_TEST(long_floods_under_lowest_follow_the_model),
        BUS_TEST(long_floods_under_newest_follow_the_model),
        BUS_TEST(lossy_consumers_follow_the_model_in_long_runs),
    };
    return run_on_default_loop(tests);
}

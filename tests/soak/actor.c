#include "tests/soak/actor.h"

#include <signal.h>

void actor_run(void *argument)
{
    struct actor *actor = argument;
    lanebus_close(&actor->bus); /* the supervisor's */
    struct lanebus_options options = { .size = sizeof(options),
                                       .timeout_ns = PATIENCE,
                                       .wait_ns = PATIENCE };
    verify_ok(actor, lanebus_connect(&options, &actor->bus));
    actor->round = load(&actor->book->round);
    actor->leaves_at = one_in(&actor->random, 2)
                           ? lanebus_now() + (int64_t)random_below(&actor->random, SECOND)
                           : LANEBUS_FOREVER;
    (actor->produces ? produce : consume)(actor);
    lanebus_close(&actor->bus);
}

void actor_light_fuse(struct actor *actor)
{
    int signal = load(&actor->desk->fuse) ? atomic_exchange(&actor->desk->fuse, 0) : 0;
    if (!signal)
        return;
    static timer_t timer;
    static bool has_timer;
    if (has_timer)
        assert_system(timer_delete(timer));
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal };
    assert_system(timer_create(CLOCK_MONOTONIC, &event, &timer));
    has_timer = true;
    long delay_ns = 5000 + (long)random_below(&actor->random, 50000);
    struct itimerspec when = { .it_value.tv_nsec = delay_ns };
    assert_system(timer_settime(timer, 0, &when, NULL));
}

bool actor_wants_to_leave(const struct actor *actor)
{
    return load(&actor->book->phase) == RUNNING && lanebus_now() > actor->leaves_at;
}

bool actor_finish_round(struct actor *actor)
{
    store(&actor->desk->finished_round, actor->round);
    while (load(&actor->book->round) == actor->round) {
        if (load(&actor->book->phase) == DISMISSED)
            return false;
        let_time_pass(3 * MILLISECOND);
    }
    actor->round++;
    return true;
}

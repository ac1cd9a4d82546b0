/* The event count, and when its wakers leave their fence out. */
#include "shm/event.h"
#include "tests/support/check.h"

static void notify_often(struct event *event)
{
    uint32_t quiet_run = 0;
    for (int i = 0; i < 100000; i++)
        event_notify(event, &quiet_run);
}

static void a_wake_up_between_the_look_and_the_sleep_is_not_lost(void **state)
{
    (void)state;
    struct event event = { 0 };
    uint32_t prepared = event_prepare(&event);
    assert_true(event_wake(&event));
    assert_false(event_wake(&event));
    event_prepare(&event); /* another sleeper must not bring the old value back */

    int64_t deadline = deadline_after(20 * NS_PER_S);
    event_sleep(&event, prepared, deadline);
    assert_true(clock_ns(CLOCK_MONOTONIC) < deadline);
}

static void a_quiet_run_drops_the_fence_and_a_sleeper_restores_it(void **state)
{
    (void)state;
    struct event event = { 0 };
    assert_ok(event_join_barriers());
    notify_often(&event);
    assert_int_equal(event.word, EVENT_UNFENCED);
    assert_int_equal(event_prepare(&event), EVENT_GENERATION | EVENT_SLEEPER);
    assert_int_equal(event.word, EVENT_GENERATION | EVENT_SLEEPER);
}

static void forced_fences_stay(void **state)
{
    (void)state;
    struct event event = { 0 };
    notify_often(&event);
    event_force_fences(&event);
    notify_often(&event);
    assert_int_equal(event.word, EVENT_ALWAYS_FENCED);
}

static void the_generation_wraps_without_touching_the_flags(void **state)
{
    (void)state;
    struct event event = { (uint32_t)-EVENT_GENERATION | EVENT_ALWAYS_FENCED };
    assert_int_equal(event_prepare(&event), EVENT_ALWAYS_FENCED | EVENT_SLEEPER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wake_up_between_the_look_and_the_sleep_is_not_lost),
        cmocka_unit_test(a_quiet_run_drops_the_fence_and_a_sleeper_restores_it),
        cmocka_unit_test(forced_fences_stay),
        cmocka_unit_test(the_generation_wraps_without_touching_the_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The event count, and when a bell's wakers leave their fence out. */
#include "shm/bell.h"
#include "tests/support/check.h"

static void notify_often(struct bell *bell)
{
    struct ringer ringer = { .bell = bell };
    for (int i = 0; i < 100000; i++)
        bell_notify(&ringer, ALL_LANES);
}

static void a_wake_up_between_the_look_and_the_sleep_is_not_lost(void **state)
{
    (void)state;
    struct event event = { 0 };
    uint32_t prepared = event_prepare(&event);
    event_wake(&event);
    assert_false(event_has_sleeper(&event));
    event_prepare(&event); /* another sleeper must not bring the old value back */

    int64_t deadline = deadline_after(20 * NS_PER_S);
    event_sleep(&event, prepared, deadline);
    assert_true(clock_ns(CLOCK_MONOTONIC) < deadline);
}

static void a_quiet_run_drops_the_fence_and_a_sleeper_restores_it(void **state)
{
    (void)state;
    struct bell bell = { 0 };
    assert_ok(fencing_join());
    notify_often(&bell);
    assert_true(fencing_is_off(&bell.fencing));
    event_prepare(&bell.direct);
    fencing_restore(&bell.fencing);
    struct channel channel = { .signals = &(struct channel_signals){ 0 } };
    bell_notify(&(struct ringer){ &bell, &channel }, ALL_LANES);
    assert_false(event_has_sleeper(&bell.direct));
}

static void a_sleeper_turns_back_a_proposal_to_drop_the_fence(void **state)
{
    (void)state;
    struct fencing fencing = { 0 };
    uint32_t proposal = fencing_propose_off(&fencing);
    assert_int_not_equal(proposal, 0);
    fencing_restore(&fencing);
    fencing_confirm_off(&fencing, proposal);
    assert_false(fencing_is_off(&fencing));
}

static void forced_fences_stay(void **state)
{
    (void)state;
    struct bell bell = { 0 };
    notify_often(&bell);
    fencing_force(&bell.fencing);
    notify_often(&bell);
    assert_false(fencing_is_off(&bell.fencing));
}

static void the_generation_wraps(void **state)
{
    (void)state;
    struct event event = { (uint32_t)-EVENT_GENERATION };
    uint32_t before = event_woken_generation(event.word);
    assert_int_equal(event_woken_generation(event_prepare(&event)), before);
    event_wake(&event);
    assert_int_not_equal(event_woken_generation(event.word), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wake_up_between_the_look_and_the_sleep_is_not_lost),
        cmocka_unit_test(a_quiet_run_drops_the_fence_and_a_sleeper_restores_it),
        cmocka_unit_test(forced_fences_stay),
        cmocka_unit_test(a_sleeper_turns_back_a_proposal_to_drop_the_fence),
        cmocka_unit_test(the_generation_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

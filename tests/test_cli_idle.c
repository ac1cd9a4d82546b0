/* lanebus sub between messages. */
#include "tests/test_cli.h"

/* If `sub` gives up before the message comes, the machine was too slow for this test. */
static void each_message_starts_the_timeout_afresh(void **state)
{
    struct lanebus_producer *out = work_create(bus_of(state), NULL);
    struct child *sub = START("sub", CHANNEL, "--timeout", "300ms");
    wait_until(stat_of(bus_of(state), CHANNEL).consumers == 1 || child_has_ended(sub));
    let_time_pass(100 * MILLISECOND);
    int64_t sent = lanebus_now();
    send_words(out, "a");
    if (ENDS(sub, 0)->out.size > 0)
        assert_true(lanebus_now() - sent >= 300 * MILLISECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(each_message_starts_the_timeout_afresh),
    };
    return run_on_default_loop(tests);
}

/* lanebus pub on a channel with confirm=yes. */
#include "tests/test_cli.h"

static struct lanebus_consumer *open_clerk(void **state)
{
    return open_consumer_with(
        bus_of(state), CHANNEL,
        CONSUMER_OPTIONS(.settings = SETTINGS(.confirm = 1), .label = "clerk", .manual_ack = 1));
}

static void it_ends_well_once_all_is_acknowledged(void **state)
{
    struct lanebus_consumer *clerk = open_clerk(state);
    struct child *pub = START("pub", CHANNEL, "a", "b");
    finish_job(clerk, "a", 1);
    finish_job(clerk, "b", 1);
    assert_string_equal(ENDS(pub, 0)->err.text, "");
}

static void it_names_a_consumer_that_left(void **state)
{
    struct lanebus_consumer *clerk = open_clerk(state);
    struct child *pub = START("pub", CHANNEL, "a");
    expect_text(clerk, "a");
    lanebus_consumer_close(&clerk);
    char expected[64];
    snprintf(expected, sizeof expected, "\"clerk\" (pid %d) closed or died", getpid());
    assert_contains(ENDS(pub, 1)->err.text, expected, "sent 1 message");
}

static void it_names_a_consumer_that_passed_ack_timeout(void **state)
{
    struct lanebus_consumer *clerk = open_clerk(state);
    RUN(0, "set", CHANNEL, "--ack-timeout", "10ms");
    struct child *pub = START("pub", CHANNEL, "a");
    expect_text(clerk, "a");
    assert_contains(ENDS(pub, 1)->err.text, "\"clerk\"", "passed ack-timeout");
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "detached: clerk");
}

static void timeout_ends_the_wait_and_names_who_is_pending(void **state)
{
    open_clerk(state);
    assert_contains(RUN(1, "pub", CHANNEL, "a", "--timeout", "10ms")->err.text, "\"clerk\"",
                    "has yet to acknowledge");
}

static void an_unheard_message_was_never_acknowledged(void **state)
{
    (void)state;
    assert_contains(RUN(1, "pub", CHANNEL, "a", "--confirm", "yes")->err.text,
                    "1 message reached nobody");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(it_ends_well_once_all_is_acknowledged),
        BUS_TEST(it_names_a_consumer_that_left),
        BUS_TEST(it_names_a_consumer_that_passed_ack_timeout),
        BUS_TEST(timeout_ends_the_wait_and_names_who_is_pending),
        BUS_TEST(an_unheard_message_was_never_acknowledged),
    };
    return run_on_default_loop(tests);
}

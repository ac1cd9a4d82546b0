/* lanebus request, and the `sub --exec --reply` that answers it. */
#include "tests/test_cli.h"

static struct child *serve(void **state, const char *count, const char *command)
{
    struct child *sub =
        START("sub", CHANNEL, "--queue", "--count", count, "--exec", command, "--reply");
    wait_until(channel_exists(bus_of(state), CHANNEL));
    open_heard(state);
    return sub;
}

static void the_commands_output_is_the_reply(void **state)
{
    struct child *server = serve(state, "4", "tr a-z A-Z");
    assert_string_equal(RUN(0, "request", CHANNEL, "hello")->out.text, "HELLO\n");
    assert_string_equal(RUN_WITH(STREAMS(.input = "a\nb\n"), 0, "request", CHANNEL)->out.text,
                        "A\nB\n");
    assert_string_equal(RUN(0, "request", CHANNEL, "a\n", "--framing=netstring")->out.text,
                        "2:A\n,");
    assert_contains(RUN(0, "request", CHANNEL, "", "--json")->out.text, "{\"data\":\"\",",
                    "correlation-id");
    assert_string_equal(ENDS(server, 0)->out.text, "");
}

static void a_request_carries_its_priority_and_properties(void **state)
{
    struct child *server = serve(state, "1", "echo $LANEBUS_PRIORITY $LANEBUS_PROPERTY_TYPE");
    assert_string_equal(
        RUN(0, "request", CHANNEL, "", "--priority=0", "--property=type=ping")->out.text,
        "0 ping\n");
    ENDS(server, 0);
}

static void a_failed_command_sends_no_reply(void **state)
{
    struct child *server =
        serve(state, "2", "echo $LANEBUS_DELIVERIES; [ $LANEBUS_DELIVERIES = 2 ]");
    assert_string_equal(RUN(0, "request", CHANNEL, "x")->out.text, "2\n");
    ENDS(server, 0);
}

static void endless_output_fails_the_message_but_not_the_server(void **state)
{
    struct child *server = serve(state, "2", "[ $LANEBUS_DELIVERIES = 2 ] || cat /dev/zero");
    assert_string_equal(RUN(0, "request", CHANNEL, "x")->out.text, "\n");
    assert_contains(ENDS(server, 0)->err.text, "the command's output is over");
}

static void without_a_reply_to_the_output_is_printed(void **state)
{
    struct child *server = serve(state, "1", "cat");
    RUN(0, "pub", CHANNEL, "plain");
    assert_string_equal(ENDS(server, 0)->out.text, "plain");
}

static void a_request_whose_sender_has_gone_is_still_acknowledged(void **state)
{
    struct child *server = serve(state, "1", "cat");
    RUN(0, "pub", CHANNEL, "x", "--property", "reply-to=nobody");
    assert_contains(ENDS(server, 0)->err.text, "the requester has gone");
    assert_int_equal(stat_of(bus_of(state), CHANNEL).messages, 0);
}

static void with_nobody_serving_it_fails_at_once(void **state)
{
    assert_contains(RUN(1, "request", CHANNEL, "x", "--timeout", "forever")->err.text, CHANNEL);
    work_create(bus_of(state), NULL);
    assert_contains(RUN(1, "request", CHANNEL, "x", "--timeout", "forever")->err.text, CHANNEL);
    assert_int_equal(stat_of(bus_of(state), CHANNEL).sent, 0);
}

static void timeout_ends_the_wait_for_a_reply(void **state)
{
    open_consumer(bus_of(state), CHANNEL);
    assert_contains(RUN(1, "request", CHANNEL, "x", "--timeout", "10ms")->err.text, "reply");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_commands_output_is_the_reply),
        BUS_TEST(a_request_carries_its_priority_and_properties),
        BUS_TEST(a_failed_command_sends_no_reply),
        BUS_TEST(endless_output_fails_the_message_but_not_the_server),
        BUS_TEST(without_a_reply_to_the_output_is_printed),
        BUS_TEST(a_request_whose_sender_has_gone_is_still_acknowledged),
        BUS_TEST(with_nobody_serving_it_fails_at_once),
        BUS_TEST(timeout_ends_the_wait_for_a_reply),
    };
    return run_on_default_loop(tests);
}

/* lanebus peek, purge and retry. */
#include "tests/test_cli.h"

/* Leaves "bad" parked, and "a" and "b" waiting. */
static void build_backlog(struct lanebus *bus)
{
    send_words(work_create(bus, SETTINGS(.max_deliveries = 1)), "bad a b");
    park_job(bus, "bad");
}

static void peek_shows_what_is_stored_and_takes_nothing(void **state)
{
    build_backlog(bus_of(state));
    assert_string_equal(RUN(0, "peek", CHANNEL)->out.text, "bad\na\nb\n");
    assert_string_equal(RUN(0, "peek", CHANNEL, "--count=2", "--framing=netstring")->out.text,
                        "3:bad,1:a,");
    assert_string_equal(RUN(0, "peek", CHANNEL, "--parked")->out.text, "bad\n");
    assert_contains(RUN(0, "peek", CHANNEL, "--json")->out.text,
                    "\"deliveries\":1,\"parked\":true,", "\"deliveries\":0,\"parked\":false,");
    expect_counts(bus_of(state), .backlog = 2, .parked = 1);
}

static void retry_has_the_parked_messages_delivered_again(void **state)
{
    build_backlog(bus_of(state));
    assert_string_equal(RUN(0, "retry", CHANNEL)->out.text, "retried 1 message\n");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--count", "3")->out.text, "bad\na\nb\n");
}

static void purge_drops_the_parked_messages_or_all(void **state)
{
    build_backlog(bus_of(state));
    assert_string_equal(RUN(0, "purge", CHANNEL, "--parked")->out.text, "purged 1 message\n");
    expect_counts(bus_of(state), .backlog = 2);
    assert_string_equal(RUN(0, "purge", CHANNEL)->out.text, "purged 2 messages\n");
    assert_string_equal(RUN(0, "peek", CHANNEL)->out.text, "");
    assert_contains(RUN(0, "stat", CHANNEL, "--json")->out.text, "\"purged\":3,");
}

static void subscription_confines_them_to_that_one(void **state)
{
    RUN(0, "sub", CHANNEL, "--subscription", "one", "--count", "0");
    RUN(0, "sub", CHANNEL, "--subscription", "two", "--count", "0");
    send_words(open_producer(bus_of(state), CHANNEL), "a b");
    RUN(0, "purge", CHANNEL, "--subscription", "one");
    assert_string_equal(RUN(0, "peek", CHANNEL, "--subscription", "one")->out.text, "");
    assert_string_equal(RUN(0, "peek", CHANNEL, "--subscription", "two")->out.text, "a\nb\n");
}

static void they_create_neither_a_channel_nor_a_subscription(void **state)
{
    const char *commands[] = { "peek", "purge", "retry" };
    RUN(0, "create", CHANNEL);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(RUN(1, commands[i], "absent")->err.text, "absent");
        assert_contains(RUN(1, commands[i], CHANNEL, "--subscription=absent")->err.text, "absent");
    }
    assert_false(channel_exists(bus_of(state), "absent"));
    assert_int_equal(stat_of(bus_of(state), CHANNEL).subscription_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(peek_shows_what_is_stored_and_takes_nothing),
        BUS_TEST(retry_has_the_parked_messages_delivered_again),
        BUS_TEST(purge_drops_the_parked_messages_or_all),
        BUS_TEST(subscription_confines_them_to_that_one),
        BUS_TEST(they_create_neither_a_channel_nor_a_subscription),
    };
    return run_on_default_loop(tests);
}

/* Properties, from `pub --property` to `sub --json`. */
#include "tests/test_cli.h"

static void every_type_keeps_its_value(void **state)
{
    const char *cases[][2] = {
        { "s=a=\"b\"", "[{\"name\":\"s\",\"type\":\"string\",\"value\":\"a=\\\"b\\\"\"}]" },
        { "s=", "\"value\":\"\"}" },
        { "a:b:string=7", "\"name\":\"a:b\",\"type\":\"string\",\"value\":\"7\"}" },
        { "\377=\376", "\"name_hex\":\"ff\",\"type\":\"string\",\"value_hex\":\"fe\"}" },
        { "b:bool=TRUE", "\"bool\",\"value\":true}" },
        { "b:bool=false", "\"bool\",\"value\":false}" },
        { "i:int=-9223372036854775807", "\"int\",\"value\":\"-9223372036854775807\"}" },
        { "d:double=0.30000000000000004", "\"double\",\"value\":0.30000000000000004}" },
        { "d:double=5e-324", "\"double\",\"value\":4.9406564584124654e-324}" },
        { "d:double=-inf", "\"double\",\"value\":\"-Infinity\"}" },
        { "d:double=nan", "\"double\",\"value\":\"NaN\"}" },
        { "r:bytes=41004a", "\"bytes\",\"value_hex\":\"41004a\"}" },
        { "r:bytes=", "\"bytes\",\"value_hex\":\"\"}" },
    };
    work_create(bus_of(state), NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN(0, "pub", CHANNEL, "x", "--property", cases[i][0]);
        assert_contains(RUN(0, "sub", CHANNEL, "--count", "1", "--json")->out.text, cases[i][1]);
    }
}

static void every_message_gets_them_and_the_last_value_wins(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    RUN_WITH(STREAMS(.input = "x\nx\n"), 0, "pub", CHANNEL, "--priority=8", "--property=a=old",
             "--property=b=two", "--property=a:int=1");
    for (int i = 0; i < 2; i++) {
        struct lanebus_message message = expect_text(ends.in, "x");
        assert_int_equal(message.priority, 8);
        assert_property(&message, "a", "1");
        assert_property(&message, "b", "two");
    }
}

static void a_malformed_one_is_misuse(void **state)
{
    const char *cases[][2] = {
        { "a", "NAME[:TYPE]=VALUE" },
        { "=1", "255" },
        { "a:integer=1", "int, double or bytes" },
        { "a:bool=yes", "true or false" },
        { "a:int=", "whole number" },
        { "a:int= 1", "whole number" },
        { "a:int=1.5", "whole number" },
        { "a:int=9223372036854775808", "64 bits" },
        { "a:double=1e999", "fits in a double" },
        { "a:bytes=abc", "pairs of hex" },
        { "a:bytes=zz", "pairs of hex" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(RUN(2, "pub", CHANNEL, "x", "--property", cases[i][0])->err.text,
                        cases[i][1]);
    assert_false(channel_exists(bus_of(state), CHANNEL));
}

static void a_well_known_one_that_cannot_be_converted_is_refused(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    assert_contains(RUN(1, "pub", CHANNEL, "x", "--property", "reply-to:bytes=00")->err.text,
                    "reply-to", "sent 0 messages");
    expect_nothing(ends.in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(every_type_keeps_its_value),
        BUS_TEST(every_message_gets_them_and_the_last_value_wins),
        BUS_TEST(a_malformed_one_is_misuse),
        BUS_TEST(a_well_known_one_that_cannot_be_converted_is_refused),
    };
    return run_on_default_loop(tests);
}

/* lanebus pub, watched through the library. */
#include "tests/test_cli.h"

static void expect_bytes(struct lanebus_consumer *consumer, const void *data, size_t size)
{
    struct lanebus_message message;
    assert_ok(lanebus_receive(consumer, &message, 0));
    assert_int_equal(message.size, size);
    assert_memory_equal(message.data, data, size);
}

static void each_argument_is_a_message(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    assert_string_equal(RUN(0, "pub", CHANNEL, "a b", "", "--", "-c")->err.text, "");
    expect_text(ends.in, "a b");
    expect_text(ends.in, "");
    expect_text(ends.in, "-c");
    expect_nothing(ends.in);
}

static void priority_and_ttl_override_the_channels_even_with_zero(void **state)
{
    struct ends ends = open_ends(bus_of(state), SETTINGS(.priority = 6, .ttl_ms = 1));
    RUN(0, "pub", CHANNEL, "stale");
    RUN(0, "pub", CHANNEL, "low", "--priority", "0", "--ttl", "0");
    RUN(0, "pub", CHANNEL, "usual", "--ttl", "1h");
    let_time_pass(2 * MILLISECOND);
    assert_int_equal(expect_text(ends.in, "usual").priority, 6);
    assert_int_equal(expect_text(ends.in, "low").priority, 0);
    expect_nothing(ends.in);
}

static void a_line_loses_only_its_newline(void **state)
{
    static const char input[] = "\357\273\277bom\ncrlf\r\n\n a\rb \nnul\0\377\nlast";
    struct ends ends = open_ends(bus_of(state), NULL);
    RUN_WITH(STREAMS(.input = input, .input_size = sizeof input - 1), 0, "pub", CHANNEL);
    expect_text(ends.in, "\357\273\277bom");
    expect_text(ends.in, "crlf\r");
    expect_text(ends.in, "");
    expect_text(ends.in, " a\rb ");
    expect_bytes(ends.in, "nul\0\377", 5);
    expect_text(ends.in, "last");
    expect_nothing(ends.in);
}

static void empty_input_is_no_line_but_an_empty_file_is_a_message(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    RUN(0, "pub", CHANNEL);
    expect_nothing(ends.in);
    RUN(0, "pub", CHANNEL, "--file", "/dev/null");
    expect_text(ends.in, "");
    expect_nothing(ends.in);
}

/* `start` ends inside the second message; the first must arrive before `rest` is written. */
static void feed_slowly(struct ends ends, const char *framing, const char *start, const char *rest)
{
    int input[2];
    assert_system(pipe2(input, O_CLOEXEC));
    struct child *pub =
        program_start(LANEBUS("pub", CHANNEL, "--framing", framing), STREAMS(.stdin_fd = input[0]));
    assert_system(dprintf(input[1], "%s", start));
    expect_text(ends.in, "one");
    assert_system(dprintf(input[1], "%s", rest));
    expect_text(ends.in, "two");
    close(input[0]);
    close(input[1]);
    ENDS(pub, 0);
}

static void slow_input_is_sent_promptly(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    feed_slowly(ends, "lines", "one\ntw", "o\n");
    feed_slowly(ends, "netstring", "3:one,3", ":two,");
    feed_slowly(ends, "netstring", "3:one,3:two", ",");
}

static void the_largest_message_passes_and_one_byte_more_does_not(void **state)
{
    static char text[256 * KIB + 2];
    const size_t largest = sizeof text - 2;
    memset(text, 'x', largest + 1);
    struct ends ends = open_ends(bus_of(state), SETTINGS(.max_bytes = MIB));

    RUN_WITH(STREAMS(.input = text + 1), 0, "pub", CHANNEL);
    expect_bytes(ends.in, text, largest);
    assert_contains(RUN_WITH(STREAMS(.input = text), 1, "pub", CHANNEL)->err.text,
                    "line 1 of standard input is over 262144 bytes", "sent 0 messages");
    expect_nothing(ends.in);
}

static void endless_input_is_refused(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    assert_contains(RUN_WITH(STREAMS(.stdin_fd = zeros), 1, "pub", CHANNEL)->err.text, "max-bytes");
    assert_contains(RUN(1, "pub", CHANNEL, "--file", "/dev/zero")->err.text, "max-bytes");
    close(zeros);
    expect_nothing(ends.in);
}

static void a_file_is_one_message(void **state)
{
    struct ends ends = open_ends(bus_of(state), NULL);
    RUN_WITH(STREAMS(.input = "a\n\0b\n", .input_size = 5), 0, "pub", CHANNEL, "--file", "-");
    expect_bytes(ends.in, "a\n\0b\n", 5);
    assert_contains(RUN(1, "pub", CHANNEL, "--file", "/")->err.text, "cannot read /", "directory");
    expect_nothing(ends.in);
}

static void a_bad_netstring_ends_the_input_after_the_good_ones(void **state)
{
    const char *cases[][2] = {
        { "1:a,1:bb,", "malformed" }, { "1:a,:,", "malformed" },
        { "1:a,1;b,", "malformed" },  { "1:a,18446744073709551617:b,", "malformed" },
        { "1:a,5:b", "cut short" },   { "1:a,999999999999:b", "max-bytes" },
    };
    struct ends ends = open_ends(bus_of(state), NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct child *pub =
            RUN_WITH(STREAMS(.input = cases[i][0]), 1, "pub", CHANNEL, "--framing", "netstring");
        assert_contains(pub->err.text, "netstring 2 ", cases[i][1], "sent 1 message\n");
        expect_words(ends.in, "a");
    }
}

static void unheard_messages_are_counted_in_a_warning(void **state)
{
    (void)state;
    assert_contains(RUN(0, "pub", CHANNEL, "a", "b", "c")->err.text, "nobody heard 3 messages");
}

static void discarded_messages_are_counted_in_a_warning(void **state)
{
    struct ends ends =
        open_ends(bus_of(state), SETTINGS(.max_messages = 2, .when_full = LANEBUS_FULL_NEWEST));
    assert_contains(RUN(0, "pub", CHANNEL, "a", "b", "c", "d", "e")->err.text,
                    "discarded 3 messages");
    expect_words(ends.in, "a b");
}

static void a_refused_send_says_how_many_were_sent(void **state)
{
    struct ends ends = open_ends(bus_of(state), SETTINGS(.max_messages = 2));
    struct child *pub = RUN(1, "pub", CHANNEL, "a", "b", "c", "d", "--timeout", "1ms");
    assert_contains(pub->err.text, "test_cli_pub", "sent 2 messages");
    expect_words(ends.in, "a b");
}

static void wait_for_holds_the_messages_until_the_consumers_come(void **state)
{
    struct lanebus *bus = bus_of(state);
    struct lanebus_consumer *first = open_consumer(bus, CHANNEL);
    assert_contains(
        RUN(1, "pub", CHANNEL, "early", "--wait-for", "2", "--timeout", "1ms")->err.text,
        "sent 0 messages");
    wait_until(stat_of(bus, CHANNEL).producers == 0);

    struct child *pub = START("pub", CHANNEL, "late", "--wait-for", "2");
    wait_until(stat_of(bus, CHANNEL).producers == 1);
    expect_text(open_consumer(bus, CHANNEL), "late");
    expect_words(first, "late");
    ENDS(pub, 0);
}

static void stated_settings_make_the_channel_or_must_match_it(void **state)
{
    RUN(0, "pub", CHANNEL, "kept", "--history", "1");
    assert_contains(RUN(1, "pub", CHANNEL, "other", "--order", "fifo")->err.text, "order", "fifo");
    expect_words(open_consumer(bus_of(state), CHANNEL), "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(each_argument_is_a_message),
        BUS_TEST(priority_and_ttl_override_the_channels_even_with_zero),
        BUS_TEST(a_line_loses_only_its_newline),
        BUS_TEST(empty_input_is_no_line_but_an_empty_file_is_a_message),
        BUS_TEST(slow_input_is_sent_promptly),
        BUS_TEST(the_largest_message_passes_and_one_byte_more_does_not),
        BUS_TEST(endless_input_is_refused),
        BUS_TEST(a_file_is_one_message),
        BUS_TEST(a_bad_netstring_ends_the_input_after_the_good_ones),
        BUS_TEST(unheard_messages_are_counted_in_a_warning),
        BUS_TEST(discarded_messages_are_counted_in_a_warning),
        BUS_TEST(a_refused_send_says_how_many_were_sent),
        BUS_TEST(wait_for_holds_the_messages_until_the_consumers_come),
        BUS_TEST(stated_settings_make_the_channel_or_must_match_it),
    };
    return run_on_default_loop(tests);
}

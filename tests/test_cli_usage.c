/* Help, and what a wrong command line gets. */
#include "tests/test_cli.h"

static void version_is_the_librarys(void **state)
{
    (void)state;
    assert_string_equal(RUN(0, "--version")->out.text, "lanebus " LANEBUS_VERSION "\n");
}

static void every_command_is_listed_and_has_help(void **state)
{
    (void)state;
    const char *commands[] = { "pub",     "sub",    "list",        "stat",    "create",
                               "set",     "delete", "stop",        "request", "peek",
                               "purge",   "retry",  "unsubscribe", "check",   "top",
                               "metrics", "record", "replay",      "bench",   "bridge" };
    const char *overview = RUN(0, "--help")->out.text;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char expected[64];
        snprintf(expected, sizeof expected, "\n  %s ", commands[i]);
        assert_contains(overview, expected);
        snprintf(expected, sizeof expected, "Usage: lanebus %s ", commands[i]);
        assert_contains(RUN(0, commands[i], "--help")->out.text, expected);
    }
}

static void no_command_shows_the_help_as_misuse(void **state)
{
    (void)state;
    assert_contains(ENDS(program_start(ARGV("bin/lanebus"), NULL), 2)->err.text, "Commands:");
}

static void help_offers_the_settings_that_apply(void **state)
{
    (void)state;
    const char *create = RUN(0, "create", "--help")->out.text;
    const char *set = RUN(0, "set", "--help")->out.text;
    const struct lanebus_setting_info *info;
    for (size_t i = 0; (info = lanebus_setting_info(i)); i++) {
        char option[64];
        snprintf(option, sizeof option, "--%s=", info->name);
        assert_contains(create, option);
        assert_int_equal(strstr(set, option) == NULL, info->fixed);
    }
}

static void misuse_names_the_value_and_the_rule_and_sends_nothing(void **state)
{
    const struct {
        const char *const *argv;
        const char *value, *rule;
    } cases[] = {
        { LANEBUS("publish"), "publish", "not a command" },
        { LANEBUS("pub"), "NAME", "missing" },
        { LANEBUS("pub", CHANNEL, "x", "--priority", "10"), "10", "9" },
        { LANEBUS("pub", CHANNEL, "x", "--priority", "-1"), "-1", "9" },
        { LANEBUS("pub", CHANNEL, "x", "--ttl", "250"), "250", "ms" },
        { LANEBUS("pub", CHANNEL, "x", "--ttl", "500us"), "500us", "ms" },
        { LANEBUS("pub", CHANNEL, "x", "--timeout", "soon"), "soon", "ms" },
        { LANEBUS("pub", CHANNEL, "x", "--wait-for", "1.5"), "1.5", "whole number" },
        { LANEBUS("pub", CHANNEL, "x", "--delivery-mode", "safe"), "safe",
          "persistent or transient" },
        { LANEBUS("check", "here", "there"), "there", "unexpected" },
        { LANEBUS("check", ""), "0 bytes", "state folder" },
        { LANEBUS("pub", CHANNEL, "x", "--file", "y"), "--file", "only one" },
        { LANEBUS("pub", CHANNEL, "--file", "x", "--file", "y"), "--file", "twice" },
        { LANEBUS("pub", CHANNEL, "--framing", "csv"), "csv", "netstring" },
        { LANEBUS("pub", CHANNEL, "x", "--colour"), "--colour", "unrecognized" },
        { LANEBUS("pub", "a\tb", "x"), "name", "control character" },
        { LANEBUS("pub", "", "x"), "name", "255" },
        { LANEBUS("sub", CHANNEL, "--count", "-1"), "-1", "whole number" },
        { LANEBUS("sub", CHANNEL, "--count", "99999999999999999999"), "99999", "whole number" },
        { LANEBUS("sub", CHANNEL, "--depth", "0"), "\"0\"", "from 1" },
        { LANEBUS("sub", CHANNEL, "--json", "--framing", "lines"), "--json", "only one" },
        { LANEBUS("sub", CHANNEL, "other"), "other", "unexpected" },
        { LANEBUS("sub", CHANNEL, "--reply"), "--reply", "needs --exec" },
        { LANEBUS("sub", CHANNEL, "--exec", ""), "--exec", "empty" },
        { LANEBUS("sub", CHANNEL, "--exec", "cat", "--framing", "lines"), "--exec", "only one" },
        { LANEBUS("sub", "other", "--queue", "--subscription", "s"), "--queue", "only one" },
        { LANEBUS("request", CHANNEL, "x", "y"), "\"y\"", "unexpected" },
        { LANEBUS("unsubscribe", CHANNEL), "SUBSCRIPTION", "missing" },
        { LANEBUS("unsubscribe", CHANNEL, "s", "t"), "\"t\"", "unexpected" },
        { LANEBUS("retry", CHANNEL, "--parked"), "--parked", "unrecognized" },
        { LANEBUS("create", "other", "--when-full", "panic"), "panic", "reject" },
        { LANEBUS("set", CHANNEL), "--ttl", "no setting" },
        { LANEBUS("list", CHANNEL), CHANNEL, "unexpected" },
    };
    struct ends ends = open_ends(bus_of(state), NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct child *run = program_run(cases[i].argv, NULL);
        assert_contains(run->err.text, cases[i].value, cases[i].rule);
        assert_string_equal(ENDS(run, 2)->out.text, "");
    }
    expect_nothing(ends.in);
    assert_false(channel_exists(bus_of(state), "other"));
}

static void a_bad_name_is_misuse_even_without_a_daemon(void **state)
{
    (void)state;
    assert_contains(RUN(2, "stat", "a\tb")->err.text, "NAME", "control character");
    assert_contains(RUN(2, "sub", CHANNEL, "--subscription", "")->err.text, "--subscription",
                    "255");
    assert_contains(RUN(2, "unsubscribe", CHANNEL, "a\nb")->err.text, "SUBSCRIPTION", "control");
}

static void errors_escape_what_they_quote(void **state)
{
    (void)state;
    assert_contains(RUN(2, "a\033[2J\nb")->err.text, "a\\x1b[2J\\nb");
    assert_contains(RUN(2, "list", "--\033[2J")->err.text, "--\\x1b[2J");
    assert_contains(RUN(1, "pub", CHANNEL, "--file", "é\302\233\377")->err.text,
                    "é\\xc2\\x9b\\xff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(version_is_the_librarys),
        BARE_TEST(every_command_is_listed_and_has_help),
        BARE_TEST(no_command_shows_the_help_as_misuse),
        BARE_TEST(help_offers_the_settings_that_apply),
        BUS_TEST(misuse_names_the_value_and_the_rule_and_sends_nothing),
        BARE_TEST(a_bad_name_is_misuse_even_without_a_daemon),
        BARE_TEST(errors_escape_what_they_quote),
    };
    return run_on_default_loop(tests);
}

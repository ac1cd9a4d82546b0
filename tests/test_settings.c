/* Channel settings: their defaults, their text, and changing them on a live channel. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define FROM_THE_CPUS (-1)

/* In the order of the fields of struct lanebus_settings. */
static const struct {
    const char *name;
    bool fixed;
    int64_t standard;
    const char *other_text;
    int64_t other;
} known[] = {
    { "order", true, LANEBUS_ORDER_PRIORITY, "FIFO", LANEBUS_ORDER_FIFO },
    { "when-full", false, LANEBUS_FULL_BLOCK, "any", LANEBUS_FULL_OLDEST },
    { "priority", false, 4, "0", 0 },
    { "ttl", false, 0, "1.5s", 1500 },
    { "max-messages", true, 65536, "1000", 1000 },
    { "max-bytes", true, 32 * MIB, "64KiB", 64 * KIB },
    { "reserve", false, 0, "3", 3 },
    { "history", false, 0, "5", 5 },
    { "realtime", true, 0, "yes", 1 },
    { "max-producers", true, 256, "2", 2 },
    { "max-consumers", true, 1024, "3", 3 },
    { "kind", true, LANEBUS_TOPIC, "Queue", LANEBUS_QUEUE },
    { "confirm", true, 0, "yes", 1 },
    { "ack-timeout", false, 0, "2m", 120000 },
    { "on-failure", false, LANEBUS_FAILURE_DETACH, "keep", LANEBUS_FAILURE_KEEP },
    { "max-deliveries", false, 5, "7", 7 },
    { "senders", false, FROM_THE_CPUS, "3", 3 },
    { "max-senders", false, FROM_THE_CPUS, "5", 5 },
    { "persist", true, LANEBUS_PERSIST_NONE, "Connections", LANEBUS_PERSIST_CONNECTIONS },
    { "dead-letter", false, 0, "Morgue", 0 },
    { "owner", true, 0, "61001", 0 },
    { "may-receive", false, 0, "*", 0 },
    { "may-send", false, 0, "7, @8", 0 },
    { "may-administer", false, 0, "@root", 0 },
};

static int64_t field(struct lanebus_settings settings, size_t index)
{
    char text[LANEBUS_SETTING_TEXT_SIZE];
    return lanebus_settings_format(&settings, index, text);
}

static void each_setting_is_described_and_has_its_default(void **state)
{
    struct fixture *f = *state;
    open_producer(f->bus, CHANNEL);
    struct lanebus_settings settings = settings_of(f->bus, CHANNEL);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const struct lanebus_setting_info *info = lanebus_setting_info(i);
        assert_non_null(info);
        assert_string_equal(info->name, known[i].name);
        assert_int_equal(info->fixed, known[i].fixed);
        assert_true(info->values[0] && info->summary[0]);
        if (known[i].standard != FROM_THE_CPUS)
            assert_int_equal(field(settings, i), known[i].standard);
    }
    assert_in_range(settings.senders, 1, settings.max_senders);
    assert_string_equal(settings.dead_letter, "");
    assert_null(lanebus_setting_info(COUNT_OF(known)));
}

static void settings_stated_as_text_read_back_from_the_channel(void **state)
{
    struct fixture *f = *state;
    struct lanebus_settings *stated = SETTINGS();
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_ok(lanebus_settings_parse(stated, known[i].name, known[i].other_text));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, stated));

    struct lanebus_settings read = settings_of(f->bus, CHANNEL);
    struct lanebus_settings *reparsed = SETTINGS();
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        char text[LANEBUS_SETTING_TEXT_SIZE];
        assert_int_equal(lanebus_settings_format(&read, i, text), known[i].other);
        assert_ok(lanebus_settings_parse(reparsed, known[i].name, text));
        assert_int_equal(field(*reparsed, i), known[i].other);
    }
    assert_string_equal(read.dead_letter, "Morgue");
    assert_string_equal(reparsed->dead_letter, "Morgue");
}

static void only_settings_that_are_not_fixed_change_on_a_live_channel(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    send_words(ends.out, "kept");
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct lanebus_settings *change = SETTINGS();
        assert_ok(lanebus_settings_parse(change, known[i].name, known[i].other_text));
        if (known[i].fixed)
            assert_error(lanebus_channel_set(f->bus, CHANNEL, change), -EPERM, known[i].name);
        else
            assert_ok(lanebus_channel_set(f->bus, CHANNEL, change));
    }
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_int_equal(field(settings_of(f->bus, CHANNEL), i),
                         known[i].fixed ? known[i].standard : known[i].other);
    assert_string_equal(settings_of(f->bus, CHANNEL).dead_letter, "Morgue");
    expect_words(ends.in, "kept");
}

static void a_refused_change_changes_nothing(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_result(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 1, .max_messages = 9)),
                  -EPERM);
    assert_error(lanebus_channel_set(f->bus, CHANNEL, SETTINGS(.priority = 1, .history = -2)),
                 -EINVAL, "history", "-2");
    assert_int_equal(settings_of(f->bus, CHANNEL).priority, 4);
}

static void a_value_out_of_range_makes_no_channel(void **state)
{
    struct fixture *f = *state;
    assert_error(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.max_bytes = 4095)), -EINVAL,
                 "max-bytes", "4095");
    assert_error(lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.order = 42)), -EINVAL, "order",
                 "42");
    assert_error(
        lanebus_channel_create(f->bus, CHANNEL, SETTINGS(.stated = LANEBUS_SET_MAX_MESSAGES)),
        -EINVAL, "max-messages", "0");
    assert_false(channel_exists(f->bus, CHANNEL));
}

static void a_realtime_channel_has_fewer_places_by_default(void **state)
{
    struct fixture *f = *state;
    assert_ok(lanebus_channel_create(
        f->bus, CHANNEL, SETTINGS(.realtime = 1, .max_bytes = 4 * KIB, .max_messages = 16)));
    assert_int_equal(settings_of(f->bus, CHANNEL).max_producers, 16);
    assert_int_equal(settings_of(f->bus, CHANNEL).max_consumers, 64);
}

static void bad_text_is_refused_by_value_and_rule(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        { "order", "random", "fifo" },
        { "when-full", "drop", "oldest" },
        { "priority", "10", "0 to 9" },
        { "priority", "4x", "0 to 9" },
        { "priority", "", "0 to 9" },
        { "ttl", "soon", "ttl" },
        { "realtime", "maybe", "yes" },
        { "max-bytes", "99999999999999GiB", "max-bytes" },
        { "history", "-1", "history" },
        { "max-messages", "18446744073709551617", "max-messages" },
        { "kind", "stack", "queue" },
        { "on-failure", "panic", "detach" },
        { "max-deliveries", "0", "max-deliveries" },
        { "ack-timeout", "soon", "ack-timeout" },
    };
    struct lanebus_settings *settings = SETTINGS();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_error(lanebus_settings_parse(settings, cases[i][0], cases[i][1]), -EINVAL,
                     cases[i][0], cases[i][1], cases[i][2]);
    assert_error(lanebus_settings_parse(settings, "colour", "red"), -EINVAL, "colour");
    assert_memory_equal(settings, SETTINGS(), sizeof(*settings));
}

static void durations_take_units(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ns;
    } good[] = {
        { "0", 0 },
        { "forever", LANEBUS_FOREVER },
        { "7ns", 7 },
        { "7us", 7000 },
        { "250ms", 250 * MILLISECOND },
        { "1.5s", 1500 * MILLISECOND },
        { "0.29s", 290 * MILLISECOND },
        { "2m", 120 * SECOND },
        { "2h", 7200 * SECOND },
        { "2d", 172800 * SECOND },
    };
    static const char *const bad[] = { "",        "5",      "s",    "-1s",
                                       "5 weeks", "1.5.5s", "nans", "999999999d" };
    int64_t ns;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_ok(lanebus_parse_duration(good[i].text, &ns));
        assert_int_equal(ns, good[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_error(lanebus_parse_duration(bad[i], &ns), -EINVAL, bad[i]);
}

static void the_config_file_changes_every_default(void **state)
{
    struct fixture *f = *state;
    char config[1024] = "[defaults]\n";
    struct lanebus_settings *expected = SETTINGS();
    for (size_t i = 0, used = strlen(config); i < COUNT_OF(known); i++) {
        if (1U << i == LANEBUS_SET_OWNER)
            continue;
        used += (size_t)snprintf(config + used, sizeof(config) - used, "%s = %s\n", known[i].name,
                                 known[i].other_text);
        assert_ok(lanebus_settings_parse(expected, known[i].name, known[i].other_text));
    }
    fixture_configure(f, config);
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, expected)); /* or it names a difference */
}

static void use_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_system(sched_setaffinity(0, sizeof(one), &one));
}

static void expect_senders_by_the_cpus(struct fixture *f)
{
    cpu_set_t cpus;
    assert_system(sched_getaffinity(0, sizeof(cpus), &cpus));
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_int_equal(settings_of(f->bus, CHANNEL).senders, MAX(1, MIN(CPU_COUNT(&cpus) / 4, 4)));
    assert_int_equal(settings_of(f->bus, CHANNEL).max_senders, MIN(CPU_COUNT(&cpus), 64));
}

static void the_defaults_for_senders_follow_the_cpus_that_the_daemon_may_use(void **state)
{
    fixture_run_confined(*state, use_one_cpu, expect_senders_by_the_cpus);
    fixture_start_daemon(*state);
    expect_senders_by_the_cpus(*state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(each_setting_is_described_and_has_its_default),
        BUS_TEST(settings_stated_as_text_read_back_from_the_channel),
        BUS_TEST(only_settings_that_are_not_fixed_change_on_a_live_channel),
        BUS_TEST(a_refused_change_changes_nothing),
        BUS_TEST(a_value_out_of_range_makes_no_channel),
        BUS_TEST(a_realtime_channel_has_fewer_places_by_default),
        BARE_TEST(bad_text_is_refused_by_value_and_rule),
        BARE_TEST(durations_take_units),
        BARE_TEST(the_config_file_changes_every_default),
        BARE_TEST(the_defaults_for_senders_follow_the_cpus_that_the_daemon_may_use),
    };
    return run_on_both_loops(tests);
}

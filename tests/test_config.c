/* The daemon's config file. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Every spelling of the file below must mean this. */
static void assert_means_the_same(struct fixture *f, const char *text)
{
    fixture_configure(f, text);
    fixture_start_daemon(f);
    struct lanebus_settings alarms = settings_of(f->bus, "Plant/Alarms 1");
    assert_int_equal(alarms.order, LANEBUS_ORDER_FIFO);
    assert_int_equal(alarms.ttl_ms, 250);
    assert_int_equal(alarms.priority, 0);
    assert_int_equal(alarms.when_full, LANEBUS_FULL_OLDEST);
    assert_true(stat_of(f->bus, "plain").is_static);
    assert_int_equal(settings_of(f->bus, "plain").priority, 6);

    open_consumer(f->bus, "dynamic");
    assert_int_equal(settings_of(f->bus, "dynamic").when_full, LANEBUS_FULL_OLDEST);
    assert_int_equal(settings_of(f->bus, "dynamic").order, LANEBUS_ORDER_PRIORITY);
    assert_error(lanebus_channel_create(f->bus, "fourth", NULL), -EUSERS, "max-channels");
}

static void a_file_sets_limits_defaults_and_static_channels(void **state)
{
    assert_means_the_same(*state,
                          "[daemon]\nmax-channels = 3\n"
                          "[defaults]\nwhen-full = oldest\npriority = 6\n"
                          "[channel plain]\n"
                          "[channel Plant/Alarms 1]\norder = fifo\nttl = 250ms\npriority = 0\n");
}

static void a_byte_order_mark_and_crlf_change_nothing(void **state)
{
    assert_means_the_same(
        *state, "\xef\xbb\xbf[channel plain]\r\n"
                "[daemon]\r\nmax-channels = 3\r\n\r\n"
                "[defaults]\r\nwhen-full = oldest\r\npriority = 6\r\n"
                "[channel Plant/Alarms 1]\r\norder = fifo\r\nttl = 250ms\r\npriority = 0\r\n");
}

static void blank_lines_comments_and_indentation_change_nothing(void **state)
{
    assert_means_the_same(
        *state, "\n# limits\n[daemon]\n\n\tmax-channels=3\n  \n"
                "  [defaults]  \n    when-full = oldest  \n    ; why\n    priority = 6\n"
                "\t[channel Plant/Alarms 1]\norder = fifo\n  ttl\t=\t250ms\n    priority = 0\n"
                "  [channel plain]");
}

static void letter_case_matters_only_in_channel_names(void **state)
{
    assert_means_the_same(*state,
                          "[DAEMON]\nMax-Channels = 3\n"
                          "[Defaults]\nWHEN-FULL = Oldest\nPriority = 6\n"
                          "[CHANNEL plain]\n"
                          "[Channel Plant/Alarms 1]\nORDER = FIFO\nTTL = 250MS\npriority = 0\n");
}

static void defaults_apply_to_channels_declared_before_them(void **state)
{
    assert_means_the_same(*state,
                          "[channel Plant/Alarms 1]\norder = fifo\nttl = 250ms\npriority = 0\n"
                          "[channel plain]\n"
                          "[defaults]\nwhen-full = oldest\npriority = 6\n"
                          "[daemon]\nmax-channels = 3\n");
}

static void the_longest_names_stay_whole(void **state)
{
    struct fixture *f = *state;
    char name[LANEBUS_NAME_MAX + 1] = "", text[1024];
    memset(name, 'n', LANEBUS_NAME_MAX);
    snprintf(text, sizeof(text), "[channel %s]\nhistory = 1\n[channel %s]\nhistory = 2\n", name,
             name + 1);
    fixture_configure(f, text);
    fixture_start_daemon(f);
    assert_int_equal(settings_of(f->bus, name).history, 1);
    assert_int_equal(settings_of(f->bus, name + 1).history, 2);
}

static void assert_refused(struct fixture *f, const char *text, int line, const char *value,
                           const char *rule)
{
    char place[FIXTURE_PATH_SIZE + 16];
    fixture_configure(f, text);
    snprintf(place, sizeof(place), "%s:%d:", f->config, line);
    struct child *daemon = fixture_launch_daemon(f);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, place);
    assert_contains(strstr(daemon->err.text, place) + strlen(place), value, rule);
}

static void a_wrong_value_is_refused_by_line_value_and_rule(void **state)
{
    assert_refused(*state, "[defaults]\npriority = 10\n", 2, "10", "0 to 9");
    assert_refused(*state, "[channel a]\r\n\r\n; note\r\norder = random\r\n", 4, "random", "fifo");
    assert_refused(*state, "[channel a]\n[channel b]\nttl = soon", 3, "soon", "ttl");
    assert_refused(*state, "[daemon]\nmax-channels = many\n", 2, "many", "max-channels");
    assert_refused(*state, "[defaults]\nhistory = x1\nreserve = x2\n", 2, "x1", "history");
}

static void a_line_that_means_nothing_is_refused_by_line_value_and_rule(void **state)
{
    assert_refused(*state, "[defaults]\ncolour = red\n", 2, "colour", "setting");
    assert_refused(*state, "[daemon]\npriority = 1\n", 2, "priority", "max-channels");
    assert_refused(*state, "\n[queues]\n", 2, "queues", "defaults");
    assert_refused(*state, "priority = 1\n", 1, "priority", "[defaults]");
    assert_refused(*state, "[defaults]\nhistory = 1\n  no equals sign\n", 3, "no equals sign", "=");
    assert_refused(*state, "[channel open\n", 1, "channel open", "]");
}

static void a_bad_channel_name_is_refused_by_line_value_and_rule(void **state)
{
    char text[512];
    snprintf(text, sizeof(text), "\n[channel %0*d]\n", LANEBUS_NAME_MAX + 1, 0);
    assert_refused(*state, text, 2, "000", "255");
    assert_refused(*state, "[channel bell\a]\n", 1, "bell", "control");
}

static void a_comment_may_hold_anything_and_a_name_may_hold_its_marks(void **state)
{
    struct fixture *f = *state;
    fixture_configure(f, "# Gr\xf6\xdf"
                         "e\n[channel a] ; see [b]\nhistory = 1 # \"\xc2\xa0\"\n"
                         "[channel room[2] east #1]#x\nhistory = 2\n");
    fixture_start_daemon(f);
    assert_int_equal(settings_of(f->bus, "a").history, 1);
    assert_int_equal(settings_of(f->bus, "room[2] east #1").history, 2);
}

static void what_an_editor_or_a_habit_adds_is_refused_by_its_cause(void **state)
{
    assert_refused(*state, "[channel a]\ndead-letter = \"b\"\n", 2, "\"b\"", "quotes");
    assert_refused(*state, "[channel 'a']\n", 1, "'a'", "quotes");
    assert_refused(*state, "[daemon]\nmax-channels =\xc2\xa0 3\n", 2, "no-break space", "plain");
    assert_refused(*state, "[channel caf\xe9]\n", 1, "not UTF-8", "save");
    assert_refused(*state, "\xff\xfe[", 1, "UTF-16", "UTF-8");
    char text[2048];
    snprintf(text, sizeof(text), "[daemon]\r#%01500d\r", 0);
    assert_refused(*state, text, 1, "CR alone", "CRLF");
}

static void a_missing_file_is_refused_by_name(void **state)
{
    struct fixture *f = *state;
    snprintf(f->config, sizeof(f->config), "%s/absent.ini", f->scratch);
    struct child *daemon = fixture_launch_daemon(f);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, f->config, strerror(ENOENT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(a_file_sets_limits_defaults_and_static_channels),
        BARE_TEST(a_byte_order_mark_and_crlf_change_nothing),
        BARE_TEST(blank_lines_comments_and_indentation_change_nothing),
        BARE_TEST(letter_case_matters_only_in_channel_names),
        BARE_TEST(defaults_apply_to_channels_declared_before_them),
        BARE_TEST(the_longest_names_stay_whole),
        BARE_TEST(a_wrong_value_is_refused_by_line_value_and_rule),
        BARE_TEST(a_line_that_means_nothing_is_refused_by_line_value_and_rule),
        BARE_TEST(a_bad_channel_name_is_refused_by_line_value_and_rule),
        BARE_TEST(a_comment_may_hold_anything_and_a_name_may_hold_its_marks),
        BARE_TEST(what_an_editor_or_a_habit_adds_is_refused_by_its_cause),
        BARE_TEST(a_missing_file_is_refused_by_name),
    };
    return run_on_default_loop(tests);
}

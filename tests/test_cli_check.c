/* lanebus check, on state folders that a power cut has left, and that the tests then spoil. */
#include "tests/test_cli.h"

#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

#include "journal/format.h"

struct journal {
    char path[PATH_MAX];
    char head[16 * KIB]; /* holds all its records */
    size_t head_size;
};

static void read_head(struct journal *journal)
{
    int fd = open(journal->path, O_RDONLY | O_CLOEXEC);
    ssize_t size = read(fd, journal->head, sizeof journal->head);
    assert_system(size);
    journal->head_size = (size_t)size;
    close(fd);
}

/* A queue with three messages, each of its own write. */
static struct journal leave_journal(struct fixture *fixture)
{
    create_persistent_queue();
    RUN(0, "pub", CHANNEL, "early");
    RUN(0, "pub", CHANNEL, "middle");
    RUN(0, "pub", CHANNEL, "late");
    fixture_power_off(fixture);

    struct journal journal;
    glob_t found;
    snprintf(journal.path, sizeof journal.path, "%s/*" JOURNAL_SUFFIX, fixture->state);
    assert_int_equal(glob(journal.path, 0, NULL, &found), 0);
    snprintf(journal.path, sizeof journal.path, "%s", found.gl_pathv[0]);
    globfree(&found);
    read_head(&journal);
    return journal;
}

static size_t offset_of(const struct journal *journal, const char *text)
{
    const char *place = memmem(journal->head, journal->head_size, text, strlen(text));
    assert_non_null(place);
    return (size_t)(place - journal->head);
}

static size_t record_of(const struct journal *journal, const char *payload)
{
    return offset_of(journal, payload) - sizeof(struct journal_message) -
           sizeof(struct journal_record);
}

static void spoil(const struct journal *journal, size_t offset)
{
    int fd = open(journal->path, O_WRONLY | O_CLOEXEC);
    assert_system(pwrite(fd, "?", 1, (off_t)offset));
    close(fd);
}

/* Both forms of the report have this status, and give the offset. */
static void expect_offset(int status, const char *words, const char *key, size_t offset)
{
    char expected[128];
    snprintf(expected, sizeof expected, "%s byte %zu", words, offset);
    assert_contains(RUN(status, "check")->out.text, expected, "2 live messages");
    snprintf(expected, sizeof expected, "\"%s\":%zu,", key, offset);
    assert_contains(RUN(status, "check", "--json")->out.text, expected,
                    status == 0 ? "\"ok\":true" : "\"ok\":false");
}

static void it_describes_a_sound_journal(void **state)
{
    struct fixture *fixture = *state;
    struct journal journal = leave_journal(fixture);
    assert_contains(RUN(0, "check")->out.text, basename(journal.path), ": ok\n", CHANNEL,
                    "3 live messages, 1 subscription\n", "1 journal, 0 damaged");
    assert_contains(RUN(0, "check", fixture->state, "--json")->out.text, "\"status\":\"ok\"",
                    "\"damage_offset\":null,\"torn_offset\":null", CHANNEL,
                    "\"messages\":3,\"subscriptions\":1");
}

static void a_torn_tail_is_no_failure_and_is_left_as_it_is(void **state)
{
    struct journal journal = leave_journal(*state);
    size_t size = offset_of(&journal, "late");
    assert_system(truncate(journal.path, (off_t)size));
    expect_offset(0, "torn tail from", "torn_offset", record_of(&journal, "late"));

    struct journal after = journal;
    read_head(&after);
    assert_int_equal(after.head_size, size);
    assert_memory_equal(after.head, journal.head, size);
}

static void damage_fails_with_its_offset(void **state)
{
    struct journal journal = leave_journal(*state);
    spoil(&journal, offset_of(&journal, "middle"));
    expect_offset(1, "damage in 1 place, first at", "damage_offset", record_of(&journal, "middle"));
}

static void damage_that_the_daemon_has_met_is_named_and_shows_in_stat(void **state)
{
    struct journal journal = leave_journal(*state);
    spoil(&journal, offset_of(&journal, "middle"));
    fixture_start_daemon(*state);
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "was damaged    yes");
    assert_contains(RUN(0, "stat", CHANNEL, "--json")->out.text, "\"was_damaged\":true");
    fixture_end_bus(*state);
    assert_contains(RUN(0, "check")->out.text, ".damaged-", "kept from earlier damage");
    assert_contains(RUN(0, "check", "--json")->out.text, "\"kept\":[{\"file\":");
}

static void a_newer_format_fails(void **state)
{
    struct journal journal = leave_journal(*state);
    spoil(&journal, offsetof(struct journal_header, version));
    assert_contains(RUN(1, "check")->out.text, ": newer\n", "format version 63");
    assert_contains(RUN(1, "check", "--json")->out.text, "\"status\":\"newer\"", "\"error\":");
}

static void an_unreadable_file_fails_with_its_name_escaped_and_hides_no_other(void **state)
{
    struct fixture *fixture = *state;
    leave_journal(fixture);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/a\n\x1b\xff" JOURNAL_SUFFIX, fixture->state);
    assert_system(mkfifo(path, 0600));
    assert_contains(RUN(1, "check")->out.text, "a\\n\\x1b\\xff.journal: unreadable\n",
                    "3 live messages", "2 journals, 1 damaged or unreadable");
    assert_contains(RUN(1, "check", "--json")->out.text, "\"file_hex\":\"610a1bff");
}

static void a_missing_folder_fails_and_an_empty_one_does_not(void **state)
{
    struct fixture *fixture = *state;
    assert_contains(RUN(1, "check")->err.text, fixture->state, "No such file");
    assert_int_equal(access(fixture->state, F_OK), -1);
    assert_contains(RUN(0, "check", fixture->scratch)->out.text, "0 journals");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(it_describes_a_sound_journal),
        BUS_TEST(a_torn_tail_is_no_failure_and_is_left_as_it_is),
        BUS_TEST(damage_fails_with_its_offset),
        BUS_TEST(damage_that_the_daemon_has_met_is_named_and_shows_in_stat),
        BUS_TEST(a_newer_format_fails),
        BUS_TEST(an_unreadable_file_fails_with_its_name_escaped_and_hides_no_other),
        BUS_TEST(a_missing_folder_fails_and_an_empty_one_does_not),
    };
    return run_on_default_loop(tests);
}

/* lanebus pub, sub, peek and stat on persistent channels, and pub's transactions. */
#include "tests/test_cli.h"

#include <errno.h>
#include <sys/resource.h>

/* A `pub` whose stdin stays open until the test closes `input`. */
struct feed {
    struct child *pub;
    int input;
};

static struct feed start_feed(void **state, const char *const argv[])
{
    int ends[2];
    assert_system(pipe2(ends, O_CLOEXEC));
    struct feed feed = { program_start(argv, STREAMS(.stdin_fd = ends[0])), ends[1] };
    close(ends[0]);
    wait_until(stat_of(bus_of(state), CHANNEL).producers == 1);
    return feed;
}

/* Returns when `pub` has dealt with the lines, and waits for more. */
static void feed_lines(const struct feed *feed, const char *lines)
{
    assert_system(dprintf(feed->input, "%s", lines));
    wait_until(bytes_in_pipe(feed->input) == 0 && is_asleep(feed->pub->pid));
}

static const char *stored_after_reboot(void **state)
{
    fixture_reboot(*state);
    return RUN(0, "peek", CHANNEL)->out.text;
}

static void what_pub_sent_survives_a_reboot(void **state)
{
    create_persistent_queue();
    RUN(0, "pub", CHANNEL, "a", "b", "--timeout", "0");
    assert_string_equal(RUN_WITH(STREAMS(.input = "c\nd\n"), 0, "pub", CHANNEL)->err.text, "");
    assert_string_equal(stored_after_reboot(state), "a\nb\nc\nd\n");
}

static void a_long_input_survives_a_reboot(void **state)
{
    static char blank_lines[150001];
    memset(blank_lines, '\n', sizeof blank_lines - 1);
    RUN(0, "create", CHANNEL, "--queue", "--persist", "all", "--max-messages", "200000");
    RUN_WITH(STREAMS(.input = blank_lines), 0, "pub", CHANNEL);
    fixture_reboot(*state);
    assert_int_equal(stat_of(bus_of(state), CHANNEL).messages, strlen(blank_lines));
}

static void transient_messages_do_not_survive(void **state)
{
    create_persistent_queue();
    RUN(0, "pub", CHANNEL, "a", "--delivery-mode", "transient");
    RUN(0, "pub", CHANNEL, "b", "--delivery-mode", "Persistent");
    assert_string_equal(RUN(0, "peek", CHANNEL)->out.text, "a\nb\n");
    assert_string_equal(stored_after_reboot(state), "b\n");
}

static void another_channel_refuses_the_persistent_mode(void **state)
{
    RUN(0, "create", CHANNEL, "--queue");
    assert_contains(RUN(1, "pub", CHANNEL, "a", "--delivery-mode", "persistent")->err.text,
                    "persist all");
    assert_int_equal(stat_of(bus_of(state), CHANNEL).sent, 0);
}

static void it_runs_ahead_of_the_disk_and_then_counts_only_what_is_safe(void **state)
{
    struct fixture *fixture = *state;
    create_persistent_queue();
    struct lanebus_consumer *worker = open_worker(fixture->bus);
    struct feed feed = start_feed(state, LANEBUS("pub", CHANNEL, "--timeout", "20ms"));
    feed_lines(&feed, "a\n");
    RUN(0, "pub", CHANNEL, "synced"); /* and with it all that was stored before */
    child_pause(fixture->daemon);
    feed_lines(&feed, "b\n");
    feed_lines(&feed, "c\n");
    close(feed.input);
    assert_contains(ENDS(feed.pub, 1)->err.text, "may still be delivered",
                    "sent 3 messages, 1 known to be on disk");
    child_signal(fixture->daemon, SIGCONT);
    expect_words(worker, "a synced b c");
}

static void the_messages_before_a_refused_one_are_made_safe(void **state)
{
    RUN(0, "create", CHANNEL, "--queue", "--persist=all", "--max-messages=2", "--when-full=reject");
    assert_contains(RUN(1, "pub", CHANNEL, "a", "b", "c")->err.text,
                    "sent 2 messages, 2 known to be on disk");
    assert_string_equal(stored_after_reboot(state), "a\nb\n");
}

static void an_unheard_message_is_not_on_disk(void **state)
{
    (void)state;
    RUN(0, "create", CHANNEL, "--persist", "all");
    assert_contains(RUN(1, "pub", CHANNEL, "a")->err.text, "nobody heard", "0 known to be on disk");
    assert_contains(RUN(1, "pub", CHANNEL, "a", "b", "--transaction")->err.text,
                    "nobody heard 2 messages", "0 known to be on disk");
    RUN(0, "pub", CHANNEL, "a", "--delivery-mode", "transient");
}

static void a_transaction_shows_only_when_its_input_ends(void **state)
{
    create_persistent_queue();
    struct feed feed = start_feed(state, LANEBUS("pub", CHANNEL, "--transaction"));
    feed_lines(&feed, "a\nb\n");
    assert_string_equal(RUN(0, "peek", CHANNEL)->out.text, "");
    close(feed.input);
    ENDS(feed.pub, 0);
    assert_string_equal(stored_after_reboot(state), "a\nb\n");
}

static void a_transaction_that_fails_sends_nothing(void **state)
{
    (void)state;
    RUN(0, "create", CHANNEL, "--queue", "--max-messages", "3", "--when-full", "oldest");
    RUN(0, "pub", CHANNEL, "--transaction", "a", "b");
    const struct child *failures[] = {
        RUN(1, "pub", CHANNEL, "--transaction", "not", "now"),
        RUN(1, "pub", CHANNEL, "--transaction", "more", "than", "ever", "fits"),
        RUN_WITH(STREAMS(.input = "1:c,bad"), 1, "pub", CHANNEL, "--transaction",
                 "--framing=netstring"),
    };
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        assert_contains(failures[i]->err.text, "sent 0 messages");
    assert_string_equal(RUN(0, "peek", CHANNEL)->out.text, "a\nb\n");
}

static void a_commit_that_times_out_is_in_doubt(void **state)
{
    struct fixture *fixture = *state;
    create_persistent_queue();
    struct feed feed =
        start_feed(state, LANEBUS("pub", CHANNEL, "--transaction", "--timeout=20ms"));
    feed_lines(&feed, "a\nb\n");
    child_pause(fixture->daemon);
    close(feed.input);
    assert_contains(ENDS(feed.pub, 1)->err.text, "whole or not at all",
                    "sent 2 messages, 0 known to be on disk");
}

static void restored_messages_are_marked(void **state)
{
    create_persistent_queue();
    RUN(0, "pub", CHANNEL, "a", "b");
    fixture_reboot(*state);
    RUN(0, "pub", CHANNEL, "c", "d");
    const char *marked = "\"maybe_redelivered\":true", *show = "echo $LANEBUS_MAYBE_REDELIVERED";
    assert_contains(RUN(0, "peek", CHANNEL, "--json", "--count=1")->out.text, marked);
    assert_contains(RUN(0, "sub", CHANNEL, "--json", "--count=1")->out.text, marked);
    assert_string_equal(RUN(0, "sub", CHANNEL, "--exec", show, "--count=2")->out.text, "1\n0\n");
    assert_contains(RUN(0, "peek", CHANNEL, "--json")->out.text, "\"maybe_redelivered\":false");
}

/* A new journal grows by a progress record a moment later. False if that came during the stat. */
static bool stat_while_journal_rests(struct lanebus *bus, const char **json, uint64_t *size)
{
    *size = stat_of(bus, CHANNEL).journal_size;
    *json = RUN(0, "stat", CHANNEL, "--json")->out.text;
    return stat_of(bus, CHANNEL).journal_size == *size;
}

static void stat_shows_the_journal_of_a_channel_that_has_one(void **state)
{
    create_persistent_queue();
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, "Journal", "error          none",
                    "was damaged    no");
    const char *text = NULL;
    uint64_t journal_size = 0;
    wait_until(stat_while_journal_rests(bus_of(state), &text, &journal_size));
    json_t *stat = parse_json(text);
    json_int_t size = 0;
    assert_json(stat, "{s:{s:I, s:n}}", "journal", "size", &size, "error");
    json_decref(stat);
    assert_true(size > 0);
    assert_int_equal(size, journal_size);

    RUN(0, "create", "plain");
    assert_null(strstr(RUN(0, "stat", "plain")->out.text, "Journal"));
    assert_contains(RUN(0, "stat", "plain", "--json")->out.text, "\"journal\":null");
}

static void a_journal_that_cannot_be_written_fails_pub_and_shows_in_stat(void **state)
{
    struct fixture *fixture = *state;
    create_persistent_queue();
    /* The limit leaves room for the daemon's other files. */
    static const char message[256 * KIB];
    struct rlimit usual;
    assert_system(getrlimit(RLIMIT_FSIZE, &usual));
    struct rlimit tight = { sizeof message / 2, usual.rlim_max };
    assert_system(prlimit(fixture->daemon->pid, RLIMIT_FSIZE, &tight, NULL));
    struct child *pub =
        RUN_WITH(STREAMS(.input = message, .input_size = sizeof message), 1, "pub", CHANNEL);
    assert_contains(pub->err.text, strerror(EFBIG), "sent 1 message, 0 known to be on disk");
    wait_until(stat_of(fixture->bus, CHANNEL).journal_error == -EFBIG);
    assert_contains(RUN(0, "stat", CHANNEL)->out.text, strerror(EFBIG));
    assert_contains(RUN(0, "stat", CHANNEL, "--json")->out.text, strerror(EFBIG));
    assert_system(prlimit(fixture->daemon->pid, RLIMIT_FSIZE, &usual, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(what_pub_sent_survives_a_reboot),
        BUS_TEST(a_long_input_survives_a_reboot),
        BUS_TEST(transient_messages_do_not_survive),
        BUS_TEST(another_channel_refuses_the_persistent_mode),
        BUS_TEST(it_runs_ahead_of_the_disk_and_then_counts_only_what_is_safe),
        BUS_TEST(the_messages_before_a_refused_one_are_made_safe),
        BUS_TEST(an_unheard_message_is_not_on_disk),
        BUS_TEST(a_transaction_shows_only_when_its_input_ends),
        BUS_TEST(a_transaction_that_fails_sends_nothing),
        BUS_TEST(a_commit_that_times_out_is_in_doubt),
        BUS_TEST(restored_messages_are_marked),
        BUS_TEST(stat_shows_the_journal_of_a_channel_that_has_one),
        BUS_TEST(a_journal_that_cannot_be_written_fails_pub_and_shows_in_stat),
    };
    return run_on_default_loop(tests);
}

/* lanebus record and replay. */
#include "cli/recording/format.h"
#include "tests/test_cli.h"

#include <errno.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* "dry" on alarms, "started" and "" on logs, and "wet" on alarms; each ends at one of these. */
#define SAMPLE "tests/fixtures/recording-v1/sample.rec"
static const size_t sample_ends[] = { 232, 304, 368, 440 };
enum { SAMPLE_FIRST_MESSAGE = 96, SAMPLE_SIZE = 456 };

static const char *file_of(void **state)
{
    static char path[FIXTURE_PATH_SIZE];
    snprintf(path, sizeof path, "%s/test.rec", ((struct fixture *)*state)->scratch);
    return path;
}

/* With room for more behind it, which is zeroed. */
static char *sample(void)
{
    static char bytes[2 * SAMPLE_SIZE];
    memset(bytes, 0, sizeof bytes);
    int fd = open(SAMPLE, O_RDONLY | O_CLOEXEC);
    assert_int_equal(read(fd, bytes, sizeof bytes), SAMPLE_SIZE);
    close(fd);
    return bytes;
}

static struct child *print_bytes(const char *bytes, size_t size, int status)
{
    return RUN_WITH(STREAMS(.input = size ? bytes : "", .input_size = size), status, "replay", "-",
                    "--print");
}

static const char *printed(void **state)
{
    return RUN(0, "replay", file_of(state), "--print")->out.text;
}

/* The file gets its header once the consumers are open. */
static void wait_until_recording(void **state)
{
    struct stat status;
    wait_until(stat(file_of(state), &status) == 0 && status.st_size > 0);
}

static void a_stored_recording_replays_with_priorities_and_properties(void **state)
{
    struct lanebus_consumer *alarms = open_consumer(bus_of(state), "alarms");
    struct lanebus_consumer *logs = open_consumer(bus_of(state), "logs");
    assert_string_equal(RUN(0, "replay", SAMPLE, "--speed", "max")->err.text, "");
    struct lanebus_message message = expect_text(alarms, "dry");
    assert_int_equal(message.priority, 9);
    static const enum lanebus_type types[] = { LANEBUS_STRING, LANEBUS_BOOL, LANEBUS_INT,
                                               LANEBUS_DOUBLE, LANEBUS_BYTES };
    struct lanebus_property property;
    for (size_t i = 0, position = 0; i < COUNT_OF(types); i++) {
        assert_result(lanebus_property_next(&message, &position, &property), 1);
        assert_int_equal(property.type, types[i]);
    }
    assert_int_equal(property.size, 2);
    assert_memory_equal(property.data, "\0\377", 2);
    assert_property(&message, "type", "fault");
    assert_property(&message, "urgent", "true");
    assert_property(&message, "pump", "-3");
    assert_property(&message, "level", "0.5");
    message = expect_text(alarms, "wet");
    assert_int_equal(message.priority, 4);
    assert_int_equal(message.properties_size, 0);
    assert_int_equal(expect_text(logs, "started").priority, 0);
    expect_text(logs, "");
}

static void channels_can_be_chosen_and_renamed(void **state)
{
    struct lanebus_consumer *in = open_consumer(bus_of(state), CHANNEL);
    RUN(0, "replay", SAMPLE, "--speed", "max", "--channel", "alarms", "--to", CHANNEL);
    expect_words(in, "dry wet");
    assert_false(channel_exists(bus_of(state), "logs"));
    RUN(0, "replay", SAMPLE, "--speed", "max", "--to", CHANNEL);
    expect_text(in, "dry");
    expect_text(in, "wet");
    expect_text(in, "started");
    expect_text(in, "");
    assert_contains(RUN(1, "replay", SAMPLE, "--channel", "other")->err.text,
                    "no channel \"other\"");
    assert_contains(RUN(0, "replay", SAMPLE, "--info", "--channel", "logs")->out.text, " 2 ", "7B",
                    "logs");
}

static void replay_waits_for_consumers_or_warns(void **state)
{
    assert_contains(RUN(0, "replay", SAMPLE, "--speed", "max")->err.text,
                    "nobody heard 2 messages: \"logs\"");
    struct child *replay =
        START("replay", SAMPLE, "--speed", "max", "--channel", "alarms", "--to", CHANNEL,
              "--wait-for", "1", "--max-messages", "1", "--when-full", "newest");
    wait_until(channel_exists(bus_of(state), CHANNEL));
    struct lanebus_consumer *in = open_consumer(bus_of(state), CHANNEL);
    assert_contains(ENDS(replay, 0)->err.text, "discarded 1 message");
    expect_words(in, "dry");
}

static void messages_of_any_size_come_back_whole_through_a_pipe(void **state)
{
    static const size_t sizes[] = { 0, 1, 7, 8, 200 * KIB, 64, 100 * KIB, MIB + 3, 5 };
    struct lanebus_consumer *in = open_consumer(bus_of(state), "copy");
    int ends[2];
    assert_system(pipe2(ends, O_CLOEXEC));
    struct child *record =
        program_start(LANEBUS("record", CHANNEL, "-o", "-"), STREAMS(.stdout_fd = ends[1]));
    struct child *replay =
        program_start(LANEBUS("replay", "-", "--to", "copy"), STREAMS(.stdin_fd = ends[0]));
    close(ends[0]);
    close(ends[1]);
    struct lanebus_producer *out = open_heard(state);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_ok(send_payload(out, sizes[i], i));
    /* While the recorder still runs, so it has flushed by itself. */
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect_payload(in, sizes[i], i);
    child_signal(record, SIGINT);
    assert_string_equal(ENDS(record, 0)->err.text, "");
    assert_string_equal(ENDS(replay, 0)->err.text, "");
}

static void several_channels_keep_their_names_senders_and_properties(void **state)
{
    struct child *record = START("record", "other", CHANNEL, "-o", file_of(state));
    struct lanebus_producer *out = open_heard(state);
    struct lanebus_properties *properties = new_properties();
    assert_ok(lanebus_properties_set_string(properties, "type", "order"));
    assert_ok(send_text(out, "one", QOS(.priority = 7, .properties = properties)));
    lanebus_properties_free(&properties);
    wait_until(*printed(state));
    send_words(open_producer(bus_of(state), "other"), "two");
    wait_until(strcmp(printed(state), "one\ntwo\n") == 0);
    child_signal(record, SIGTERM);
    ENDS(record, 0);

    struct child *replay = RUN(0, "replay", file_of(state), "--print", "--json");
    assert_string_equal(replay->err.text, "");
    json_t *first = parse_json(replay->out.text);
    const char *channel, *sender, *type;
    int priority, pid;
    assert_json(first, "{s:s, s:s, s:i, s:i, s:[{s:s}]}", "channel", &channel, "sender", &sender,
                "priority", &priority, "pid", &pid, "properties", "value", &type);
    assert_string_equal(channel, CHANNEL);
    assert_int_equal(strtoull(sender, NULL, 10), lanebus_producer_id(out));
    assert_int_equal(priority, 7);
    assert_int_equal(pid, getpid());
    assert_string_equal(type, "order");
    json_decref(first);
    assert_contains(strchr(replay->out.text, '\n'), "\"channel\":\"other\"");
}

static void a_recorder_that_is_behind_drains_each_queue_in_order(void **state)
{
    enum { EACH = 3000 };
    static const char *const channels[] = { CHANNEL, "other" };
    for (size_t c = 0; c < COUNT_OF(channels); c++) {
        assert_ok(lanebus_channel_create(bus_of(state), channels[c], QUEUE()));
        struct lanebus_producer *out = open_producer(bus_of(state), channels[c]);
        for (uint64_t i = 0; i < EACH; i++)
            assert_ok(send_payload(out, 64, c * EACH + i));
    }
    RUN(0, "record", CHANNEL, "other", "-o", file_of(state), "--drain", "--timeout", "0");
    RUN(0, "replay", file_of(state), "--speed", "max");
    for (size_t c = 0; c < COUNT_OF(channels); c++) {
        struct lanebus_consumer *in = open_consumer(bus_of(state), channels[c]);
        for (uint64_t i = 0; i < EACH; i++)
            assert_int_equal(expect_payload(in, 64, c * EACH + i).deliveries, 1);
        expect_nothing(in);
    }
}

static int64_t time_of_replay(void **state, const char *speed)
{
    int64_t start = lanebus_now();
    RUN(0, "replay", file_of(state), "--speed", speed);
    return lanebus_now() - start;
}

static void a_pause_is_kept_even_if_the_recorder_came_late(void **state)
{
    RUN(0, "create", CHANNEL);
    RUN(0, "record", CHANNEL, "-o", "/dev/null", "--subscription", "tape", "--count", "0");
    struct lanebus_producer *out = open_producer(bus_of(state), CHANNEL);
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_PRECISE_TIME));
    send_words(out, "before");
    let_time_pass(60 * MILLISECOND);
    send_words(out, "after");
    RUN(0, "record", CHANNEL, "-o", file_of(state), "--subscription", "tape", "--timeout", "0");
    assert_int_equal(subscription_named(bus_of(state), "tape").backlog, 0);
    assert_true(time_of_replay(state, "0.5") >= 80 * MILLISECOND);
}

static void a_pause_is_kept_without_send_times(void **state)
{
    struct child *record = START("record", CHANNEL, "-o", file_of(state), "--count", "2");
    struct lanebus_producer *out = open_heard(state);
    assert_ok(lanebus_producer_set_hints(out, LANEBUS_HINT_NO_TIME));
    send_words(out, "before");
    wait_until(*printed(state));
    let_time_pass(50 * MILLISECOND);
    send_words(out, "after");
    ENDS(record, 0);
    assert_true(time_of_replay(state, "1") >= 50 * MILLISECOND);
}

static void a_queue_is_watched_or_drained_only_on_request(void **state)
{
    create_persistent_queue();
    assert_contains(RUN(1, "record", CHANNEL, "-o", file_of(state))->err.text, "is a queue",
                    "--lossy", "--drain");
    assert_int_equal(access(file_of(state), F_OK), -1);

    struct child *record =
        START("record", CHANNEL, "-o", file_of(state), "--lossy", "--count", "3");
    wait_until_recording(state);
    send_words(open_producer(bus_of(state), CHANNEL), "a b c");
    ENDS(record, 0);
    assert_string_equal(printed(state), "a\nb\nc\n");

    RUN(0, "record", CHANNEL, "-o", file_of(state), "--force", "--drain", "--count", "2");
    assert_string_equal(printed(state), "a\nb\n");
    expect_delivery(open_consumer(bus_of(state), CHANNEL), "c", 1);
}

static void a_failed_write_is_reported_and_acknowledges_nothing(void **state)
{
    struct child *record = START("record", CHANNEL, "-o", file_of(state), "--queue", "--drain");
    wait_until_recording(state);
    assert_system(prlimit(record->pid, RLIMIT_FSIZE, &(struct rlimit){ KIB, KIB }, NULL));
    assert_ok(send_payload(open_heard(state), 2 * KIB, 1));
    assert_contains(ENDS(record, 1)->err.text, file_of(state), strerror(EFBIG));
    struct lanebus_consumer *worker = open_consumer(bus_of(state), CHANNEL);
    assert_int_equal(expect_payload(worker, 2 * KIB, 1).deliveries, 2);
    assert_contains(RUN(1, "record", "other", "-o", "/dev/full")->err.text, strerror(ENOSPC));
}

static void losses_are_noted_in_the_file(void **state)
{
    struct child *record = START("record", CHANNEL, "-o", file_of(state), "--lossy",
                                 "--max-messages", "2", "--count", "2");
    wait_until_recording(state);
    child_pause(record);
    send_words(open_heard(state), "a b c d e");
    child_signal(record, SIGCONT);
    assert_contains(ENDS(record, 0)->err.text, "missed 3 messages");
    struct child *replay = RUN(0, "replay", file_of(state), "--print");
    assert_string_equal(replay->out.text, "d\ne\n");
    assert_contains(replay->err.text, "lacks 3 messages of \"" CHANNEL "\"");
}

static void a_file_is_replaced_only_on_request_and_only_by_a_recording(void **state)
{
    RUN(0, "create", "jobs", "--queue");
    RUN(0, "record", CHANNEL, "-o", file_of(state), "--timeout", "1ms");
    assert_contains(RUN(1, "record", "other", "-o", file_of(state))->err.text, "exists", "--force");
    RUN(1, "record", "jobs", "-o", file_of(state), "--force");
    assert_contains(RUN(0, "replay", file_of(state), "--info")->out.text, CHANNEL);
}

static void a_cut_keeps_the_messages_before_it(void **state)
{
    (void)state;
    static const char *const kept[] = { "", "dry\n", "dry\nstarted\n", "dry\nstarted\n\n",
                                        "dry\nstarted\n\nwet\n" };
    /* Every byte around the end of the header, and around the last record. */
    for (size_t size = 0, whole = 0; size < SAMPLE_SIZE;
         size += (size >= 56 && size < 100) || size >= 408 ? 1 : 7) {
        while (whole < COUNT_OF(sample_ends) && sample_ends[whole] <= size)
            whole++;
        struct child *replay = print_bytes(sample(), size, 0);
        assert_string_equal(replay->out.text, kept[whole]);
        assert_contains(replay->err.text, "cut short");
    }
    char *bytes = sample();
    memset(bytes + sample_ends[0], 0, SAMPLE_SIZE);
    assert_contains(print_bytes(bytes, SAMPLE_SIZE, 0)->err.text, "cut short", "byte 232");
}

static void damage_costs_only_its_message_and_is_reported(void **state)
{
    (void)state;
    for (size_t at = SAMPLE_FIRST_MESSAGE; at < SAMPLE_FIRST_MESSAGE + 24; at += 2) {
        char *bytes = sample();
        bytes[at] ^= 0x40;
        struct child *replay = print_bytes(bytes, SAMPLE_SIZE, 1);
        assert_string_equal(replay->out.text, "started\n\nwet\n");
        assert_contains(replay->err.text, "damaged in 1 place, first at byte 96");
    }
    char *bytes = sample();
    memset(bytes + sample_ends[0], 0, sample_ends[2] - sample_ends[0]);
    assert_string_equal(print_bytes(bytes, SAMPLE_SIZE, 1)->out.text, "dry\nwet\n");
    assert_contains(print_bytes(sample(), SAMPLE_SIZE + 1, 1)->err.text, "first at byte 456");
}

static void other_files_are_named_for_what_they_are(void **state)
{
    (void)state;
    assert_contains(print_bytes("hi\n", 3, 1)->err.text, "does not start as a recording");
    assert_contains(print_bytes(JOURNAL_MAGIC, 8, 1)->err.text, "journal, not a recording");
    char *bytes = sample();
    bytes[offsetof(struct journal_header, version)]++;
    assert_contains(print_bytes(bytes, SAMPLE_SIZE, 1)->err.text, "format version 2",
                    "reads version 1");
    bytes = sample();
    bytes[offsetof(struct journal_header, salt)]++;
    assert_contains(print_bytes(bytes, SAMPLE_SIZE, 1)->err.text, "header is damaged");
    bytes = sample();
    bytes[sizeof(struct journal_header) + sizeof(struct journal_record)]++;
    assert_contains(print_bytes(bytes, SAMPLE_SIZE, 1)->err.text, "channels is damaged");
}

static void replay_with_stderr_on(void *terminal)
{
    assert_system(dup2(*(int *)terminal, STDERR_FILENO));
    assert_system(
        execl(built_file("bin/lanebus"), "lanebus", "replay", SAMPLE, "--speed", "max", NULL));
}

static void a_terminal_gets_a_progress_bar_and_no_recording(void **state)
{
    (void)state;
    int master, slave;
    assert_system(openpty(&master, &slave, NULL, NULL, NULL));
    assert_contains(
        RUN_WITH(STREAMS(.stdout_fd = slave), 1, "record", CHANNEL, "-o", "-")->err.text,
        "terminal");
    assert_int_equal(child_wait(child_fork(replay_with_stderr_on, &slave)), 0);
    close(slave);
    char shown[1024] = "";
    FILE *screen = fdopen(master, "r");
    assert_true(fread(shown, 1, sizeof shown - 1, screen) > 0);
    fclose(screen);
    assert_contains(shown, "###] 100%  4 messages");
}

static void a_wrong_command_line_is_refused(void **state)
{
    (void)state;
    assert_contains(RUN(2, "record", CHANNEL)->err.text, "-o FILE");
    assert_contains(RUN(2, "record", "a", "a", "-o", "-")->err.text, "twice");
    assert_contains(RUN(2, "record", "a", "-o", "-", "--lossy", "--drain")->err.text, "only one");
    assert_contains(RUN(2, "replay", SAMPLE, "--speed", "0")->err.text, "above 0");
    assert_contains(RUN(2, "replay", SAMPLE, "--speed", "nan")->err.text, "above 0");
    assert_contains(RUN(2, "replay", SAMPLE, "--to", "a", "--channel", "b")->err.text, "follow");
    assert_contains(RUN(2, "replay", SAMPLE, "--json")->err.text, "--print");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_stored_recording_replays_with_priorities_and_properties),
        BUS_TEST(channels_can_be_chosen_and_renamed),
        BUS_TEST(replay_waits_for_consumers_or_warns),
        BUS_TEST(messages_of_any_size_come_back_whole_through_a_pipe),
        BUS_TEST(several_channels_keep_their_names_senders_and_properties),
        BUS_TEST(a_recorder_that_is_behind_drains_each_queue_in_order),
        BUS_TEST(a_pause_is_kept_even_if_the_recorder_came_late),
        BUS_TEST(a_pause_is_kept_without_send_times),
        BUS_TEST(a_queue_is_watched_or_drained_only_on_request),
        BUS_TEST(a_failed_write_is_reported_and_acknowledges_nothing),
        BUS_TEST(losses_are_noted_in_the_file),
        BUS_TEST(a_file_is_replaced_only_on_request_and_only_by_a_recording),
        BARE_TEST(a_cut_keeps_the_messages_before_it),
        BARE_TEST(damage_costs_only_its_message_and_is_reported),
        BARE_TEST(other_files_are_named_for_what_they_are),
        BUS_TEST(a_terminal_gets_a_progress_bar_and_no_recording),
        BARE_TEST(a_wrong_command_line_is_refused),
    };
    return run_on_default_loop(tests);
}

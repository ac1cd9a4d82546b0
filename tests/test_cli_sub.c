/* lanebus sub, fed through the library. */
#include "tests/test_cli.h"

#include <pty.h>

/* A producer whose messages wait, as history, for a `sub` that starts later. */
static struct lanebus_producer *open_history(void **state)
{
    assert_ok(lanebus_channel_create(bus_of(state), CHANNEL, SETTINGS(.history = 100)));
    return open_producer(bus_of(state), CHANNEL);
}

static void count_ends_it_after_that_many(void **state)
{
    send_words(open_history(state), "a b urgent9 c");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--count", "3")->out.text, "urgent9\na\nb\n");
    assert_string_equal(RUN(0, "sub", CHANNEL, "--count", "0")->out.text, "");
}

static void timeout_ends_it_well_after_that_long_without_a_message(void **state)
{
    send_words(open_history(state), "a");
    int64_t start = lanebus_now();
    assert_string_equal(RUN(0, "sub", CHANNEL, "--timeout", "100ms")->out.text, "a\n");
    assert_true(lanebus_now() - start >= 100 * MILLISECOND);
}

static void it_flushes_when_idle_and_ends_well_on_a_signal(void **state)
{
    const int signals[] = { SIGINT, SIGTERM };
    send_words(open_history(state), "a");
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct child *sub = START("sub", CHANNEL);
        wait_until(strcmp(output_read(&sub->out), "a\n") == 0);
        child_signal(sub, signals[i]);
        assert_string_equal(ENDS(sub, 0)->err.text, "");
    }
}

/* Signals a `sub` that is part way through writing 1 MiB to a pipe. Returns the pipe. */
static int signal_during_write(void **state, struct child **sub)
{
    static const char zeros[MIB];
    int output[2];
    assert_system(pipe2(output, O_CLOEXEC));
    assert_system(fcntl(output[1], F_SETPIPE_SZ, 1));
    *sub = program_start(LANEBUS("sub", CHANNEL), STREAMS(.stdout_fd = output[1]));
    close(output[1]);
    assert_ok(lanebus_send(open_heard(state), zeros, sizeof zeros));
    wait_until(bytes_in_pipe(output[0]) > 0);
    child_signal(*sub, SIGTERM);
    return output[0];
}

static void a_signal_does_not_cut_a_message_short(void **state)
{
    static char received[2 * MIB];
    struct child *sub = NULL;
    FILE *output = fdopen(signal_during_write(state, &sub), "r");
    assert_non_null(output);
    assert_int_equal(fread(received, 1, sizeof received, output), MIB + 1);
    fclose(output);
    ENDS(sub, 0);
}

static void a_signal_ends_it_even_if_the_output_stays_blocked(void **state)
{
    struct child *sub = NULL;
    int output = signal_during_write(state, &sub);
    assert_contains(ENDS(sub, 1)->err.text, "output may be missing");
    close(output);
}

static void a_failed_write_is_reported(void **state)
{
    send_words(open_history(state), "a");
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    const struct program_options *streams = STREAMS(.stdout_fd = full);
    assert_contains(RUN_WITH(streams, 1, "sub", CHANNEL)->err.text, "No space left");
    assert_contains(RUN_WITH(streams, 1, "sub", CHANNEL, "--count", "1")->err.text,
                    "No space left");
    close(full);
}

static void deleting_the_channel_ends_it_after_the_last_message(void **state)
{
    struct child *sub = START("sub", CHANNEL);
    send_words(open_heard(state), "a b");
    RUN(0, "delete", CHANNEL);
    assert_string_equal(ENDS(sub, 1)->out.text, "a\nb\n");
    assert_contains(sub->err.text, "deleted");
}

static void depth_skips_to_the_newest_and_reports_the_missed(void **state)
{
    struct child *sub = START("sub", CHANNEL, "--depth", "1", "--count", "1", "--json");
    struct lanebus_producer *out = open_heard(state);
    wait_until(is_asleep(sub->pid)); /* a receive that is under way may still take the first */
    child_pause(sub);
    send_words(out, "a b c");
    child_signal(sub, SIGCONT);
    assert_contains(ENDS(sub, 0)->out.text, "\"data\":\"c\"", "\"missed\":2,");
    assert_contains(sub->err.text, "missed 2 messages");
}

static void lossy_does_not_hold_the_channel_back(void **state)
{
    struct child *sub = START("sub", CHANNEL, "--lossy", "--max-messages", "2", "--count", "2");
    wait_until(channel_exists(bus_of(state), CHANNEL));
    struct lanebus_producer *out = open_heard(state);
    child_pause(sub);
    send_words(out, "a b c d e");
    child_signal(sub, SIGCONT);
    assert_string_equal(ENDS(sub, 0)->out.text, "d\ne\n");
    assert_contains(sub->err.text, "missed 3 messages");
}

static void a_pipe_gets_raw_bytes(void **state)
{
    assert_ok(lanebus_send(open_history(state), "\033\n\0\377", 4));
    assert_memory_equal(RUN(0, "sub", CHANNEL, "--count=1")->out.text, "\033\n\0\377\n", 6);
    assert_memory_equal(RUN(0, "sub", CHANNEL, "--count=1", "--framing=netstring")->out.text,
                        "4:\033\n\0\377,", 8);
}

static const char *on_terminal(const char *const argv[])
{
    static char shown[4096];
    int master = -1, slave = -1;
    assert_system(openpty(&master, &slave, NULL, NULL, NULL));
    ENDS(program_start(argv, STREAMS(.stdout_fd = slave)), 0);
    close(slave);
    FILE *screen = fdopen(master, "r");
    assert_non_null(screen);
    shown[fread(shown, 1, sizeof shown - 1, screen)] = '\0';
    fclose(screen);
    return shown;
}

static void a_terminal_gets_escaped_payloads_and_names(void **state)
{
    static const char hostile[] = "é\033[2J\t\r\n\0\177\302\233\355\240\200\377\303";
    struct lanebus_producer *out = open_history(state);
    assert_ok(lanebus_send(out, hostile, sizeof hostile - 1));
    assert_ok(send_text(out, "\302\233", NULL));
    open_consumer_with(bus_of(state), "é\377",
                       CONSUMER_OPTIONS(.label = "b\376", .subscription = "s\375"));
    RUN(0, "set", "é\377", "--dead-letter", "d\374");

    assert_string_equal(on_terminal(LANEBUS("sub", CHANNEL, "--count", "1")),
                        "é\\x1b[2J\\t\\r\\n\\x00\\x7f\\xc2\\x9b\\xed\\xa0\\x80\\xff\\xc3\r\n");
    assert_contains(on_terminal(LANEBUS("sub", CHANNEL, "--count", "2", "--json")), "\\u009B");
    assert_contains(on_terminal(LANEBUS("list")), "é\\xff");
    assert_contains(on_terminal(LANEBUS("stat", "é\377")), "é\\xff", "b\\xfe", "s\\xfd", "d\\xfc");
    assert_contains(RUN(0, "stat", "é\377", "--json")->out.text, "\"dead-letter_hex\":\"64fc\"");
}

static void json_keeps_every_byte_and_every_digit(void **state)
{
    struct lanebus_producer *out = open_history(state);
    assert_ok(lanebus_send_with(out, "é\"\n\0", 5, QOS(.priority = 7)));
    assert_ok(lanebus_send(out, "a\0\377", 3));
    struct lanebus_message sent;
    assert_ok(lanebus_receive(open_consumer(bus_of(state), CHANNEL), &sent, 0));

    const char *lines = RUN(0, "sub", CHANNEL, "--count", "2", "--json")->out.text;
    json_t *first = parse_json(lines);
    const char *data = NULL, *sender = NULL, *serial = NULL, *time = NULL;
    size_t size = 0;
    int priority = 0, history = 0, pid = 0;
    assert_json(first, "{s:s%, s:s, s:s, s:s, s:i, s:b, s:i}", "data", &data, &size, "sender",
                &sender, "serial", &serial, "time_ns", &time, "priority", &priority, "history",
                &history, "pid", &pid);
    assert_int_equal(size, 5);
    assert_memory_equal(data, "é\"\n\0", 5);
    assert_int_equal(strtoull(sender, NULL, 10), sent.sender);
    assert_int_equal(strtoull(serial, NULL, 10), sent.serial);
    assert_int_equal(strtoll(time, NULL, 10), sent.time_ns);
    assert_int_equal(priority, 7);
    assert_true(history);
    assert_int_equal(pid, getpid());
    json_decref(first);
    assert_contains(lines, "}\n{\"data_hex\":\"6100ff\",");
}

/* Each byte at a place of its own in plain text, in messages that end at every place in a block. */
static void json_is_what_jansson_writes_for_every_byte(void **state)
{
    enum { COUNT = 256 };
    static char payloads[COUNT][COUNT * 3];
    assert_ok(lanebus_channel_create(bus_of(state), CHANNEL, SETTINGS(.history = COUNT)));
    struct lanebus_producer *out = open_producer(bus_of(state), CHANNEL);
    for (int byte = 0; byte < COUNT; byte++) {
        size_t size = 1 + 3 * (size_t)byte;
        memset(payloads[byte], 'x', size);
        payloads[byte][byte] = payloads[byte][size - 1] = (char)byte;
        assert_ok(lanebus_send(out, payloads[byte], size));
    }

    const char *line = RUN(0, "sub", CHANNEL, "--count", "256", "--json")->out.text;
    for (int byte = 0; byte < COUNT; byte++) {
        json_t *object = parse_json(line);
        char *again = json_dumps(object, JSON_COMPACT);
        assert_memory_equal(line, again, strlen(again));
        line += strlen(again) + 1;
        free(again);

        size_t size = 1 + 3 * (size_t)byte;
        json_t *data = json_object_get(object, byte < 0x80 ? "data" : "data_hex");
        const char *text = json_string_value(data);
        assert_int_equal(json_string_length(data), byte < 0x80 ? size : 2 * size);
        for (size_t i = 0; i < size; i++) {
            long got = byte < 0x80 ? text[i]
                                   : strtol((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
            assert_int_equal(got, (unsigned char)payloads[byte][i]);
        }
        json_decref(object);
    }
    assert_string_equal(line, "");
}

static void a_long_stream_passes_unchanged_from_pub_to_sub(void **state)
{
    (void)state;
    static char input[8 * MIB];
    size_t size = 0;
    for (int i = 0; i < 100000; i++)
        size += (size_t)snprintf(input + size, sizeof input - size, "%*d\n", i % 97, i);

    struct child *sub = START("sub", CHANNEL, "--count", "100000");
    RUN_WITH(STREAMS(.input = input), 0, "pub", CHANNEL, "--wait-for", "1");
    assert_int_equal(ENDS(sub, 0)->out.size, size);
    assert_true(memcmp(sub->out.text, input, size) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(count_ends_it_after_that_many),
        BUS_TEST(timeout_ends_it_well_after_that_long_without_a_message),
        BUS_TEST(it_flushes_when_idle_and_ends_well_on_a_signal),
        BUS_TEST(a_signal_does_not_cut_a_message_short),
        BUS_TEST(a_signal_ends_it_even_if_the_output_stays_blocked),
        BUS_TEST(a_failed_write_is_reported),
        BUS_TEST(deleting_the_channel_ends_it_after_the_last_message),
        BUS_TEST(depth_skips_to_the_newest_and_reports_the_missed),
        BUS_TEST(lossy_does_not_hold_the_channel_back),
        BUS_TEST(a_pipe_gets_raw_bytes),
        BUS_TEST(a_terminal_gets_escaped_payloads_and_names),
        BUS_TEST(json_keeps_every_byte_and_every_digit),
        BUS_TEST(json_is_what_jansson_writes_for_every_byte),
        BUS_TEST(a_long_stream_passes_unchanged_from_pub_to_sub),
    };
    return run_on_default_loop(tests);
}

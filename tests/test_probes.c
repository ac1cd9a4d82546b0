/* The USDT probes: that the libraries describe them, and what a tracer sees when they fire. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_SIZE 512

static const struct probe {
    const char *name;
    int argument_count;
    const char *format; /* of its arguments, for gdb */
} probes[] = {
    { "send", 5, "%s %d %lu %lu %lu" },
    { "receive", 5, "%s %d %lu %lu %lu" },
    { "sleep", 2, "%s %d" },
    { "woken", 2, "%s %d" },
    { "wake", 2, "%s %d" },
    { "discard", 3, "%s %s %lu" },
};

static FILE *start_tool(const char *command, const char *file)
{
    assert_system(setenv("SUBJECT", file, 1));
    FILE *output = popen(command, "re"); /* NOLINT(cert-env33-c): the command is a constant */
    assert_non_null(output);
    return output;
}

/* The compiler makes a site wherever it inlines a probe. */
static void check_sites(const char *library)
{
    FILE *notes = start_tool("LC_ALL=C readelf --notes \"$SUBJECT\"", built_file(library));
    size_t sites[COUNT_OF(probes)] = { 0 };
    char line[LINE_SIZE], name[32] = "";
    while (fgets(line, sizeof line, notes)) {
        if (strstr(line, "Provider:"))
            assert_contains(line, " lanebus\n");
        if (sscanf(line, " Name: %31s", name) == 1 || !strstr(line, "Arguments:"))
            continue;
        size_t i = 0;
        while (strcmp(probes[i].name, name) != 0)
            check(++i < COUNT_OF(probes), "%s has an unknown probe, %s", library, name);
        int count = 0;
        for (const char *at = line; *at; at++)
            count += *at == '@';
        check(count == probes[i].argument_count, "%s: %s", name, line);
        check(!strstr(line, "@$"), "%s has a constant, which perf refuses: %s", name, line);
        sites[i]++;
    }
    assert_int_equal(pclose(notes), 0);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        check(sites[i] > 0, "%s lacks the probe %s", library, probes[i].name);
}

static void both_libraries_have_each_probe_with_its_arguments(void **state)
{
    (void)state;
    check_sites("lib/liblanebus.so");
    check_sites("lib/liblanebus.a");
}

/* Says what the tracer should have seen of the message. */
static void receive_and_tell(struct lanebus_consumer *in)
{
    struct lanebus_message message;
    assert_ok(lanebus_receive(in, &message, LANEBUS_FOREVER));
    dprintf(STDOUT_FILENO, "got events %d %zu %" PRIu64 " %" PRIu64 "\n", message.priority,
            message.size, message.serial, message.sender);
}

/* This runs under gdb. The test sends a message whenever it sleeps. */
static void be_traced(void)
{
    struct lanebus *bus = connect_bus();
    struct lanebus_producer *out = open_producer(bus, CHANNEL);
    assert_result(send_text(out, "unheard", NULL), LANEBUS_UNHEARD);

    struct lanebus_consumer *in = open_consumer(bus, CHANNEL);
    assert_ok(lanebus_producer_wait_consumers(out, 1, PATIENCE));
    /* The first takes the full path and the later ones the plain path, which has its own sites. */
    for (int i = 0; i < 3; i++) {
        assert_ok(lanebus_producer_set_priority(out, 7));
        assert_ok(lanebus_send(out, "hello", 5));
        receive_and_tell(in);
    }
    receive_and_tell(in);

    assert_true(lanebus_consumer_fd(in) >= 0);
    assert_result(lanebus_receive(in, &(struct lanebus_message){ 0 }, 0), -EAGAIN);
    assert_ok(lanebus_send(out, "hello", 5));
    receive_and_tell(in);

    struct lanebus_set *set = open_set(bus);
    assert_ok(lanebus_set_add(set, open_consumer(bus, CHANNEL)));
    assert_ok(lanebus_set_receive(set, &(struct lanebus_message){ 0 }, NULL, LANEBUS_FOREVER));
    _exit(EXIT_SUCCESS); /* LeakSanitizer does not work under a debugger */
}

static FILE *start_gdb(const struct fixture *fixture)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/commands", fixture->scratch);
    FILE *script = fopen(path, "w");
    assert_non_null(script);
    fprintf(script, "file '%s'\nset breakpoint pending on\n", built_file("tests/test_probes"));
    for (const struct probe *probe = probes; probe < probes + COUNT_OF(probes); probe++) {
        fprintf(script, "break -probe-stap lanebus:%s\ncommands\nsilent\nprintf \"%s %s\\n\"",
                probe->name, probe->name, probe->format);
        for (int i = 0; i < probe->argument_count; i++)
            fprintf(script, ", $_probe_arg%d", i);
        fputs("\ncontinue\nend\n", script);
    }
    fputs("run traced\nquit $_exitcode\n", script);
    assert_system(fclose(script));
    return start_tool("gdb -nx -batch --readnever -iex 'set auto-load off' -x \"$SUBJECT\" 2>&1",
                      path);
}

static void probes_fire_with_the_values_of_their_messages(void **state)
{
    struct fixture *fixture = *state;
    assert_ok(lanebus_channel_create(fixture->bus, CHANNEL, NULL));
    struct lanebus_producer *out = open_producer(fixture->bus, CHANNEL);
    FILE *gdb = start_gdb(fixture);

    char line[LINE_SIZE], trace[16 * LINE_SIZE] = "";
    for (bool has_sent = false; fgets(line, sizeof line, gdb);) {
        strncat(trace, line, sizeof trace - strlen(trace) - 1);
        if (!has_sent && strcmp(line, "sleep events 0\n") == 0) {
            assert_ok(send_text(out, "wake up", NULL));
            has_sent = true;
        }
        if (strcmp(line, "sleep  0\n") == 0)
            assert_ok(send_text(out, "for the set", NULL));
    }
    check(pclose(gdb) == 0, "gdb failed: %s", trace);
    assert_contains(trace, "discard events unheard 1\n", "sleep events 0\nwoken events 0\n",
                    "wake events 0\n", "sleep  0\nwoken  0\n");

    int received = 0, sent = 0;
    for (const char *got = trace; (got = strstr(got, "\ngot ")); received++) {
        got += strlen("\ngot ");
        int length = (int)strcspn(got, "\n");
        snprintf(line, sizeof line, "\nreceive %.*s\ngot %.*s\n", length, got, length, got);
        assert_contains(trace, line);
        snprintf(line, sizeof line, "\nsend %.*s\n", length, got);
        sent += strstr(trace, line) != NULL;
    }
    check(received == 5 && sent == 4, "%s", trace);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "traced") == 0)
        be_traced();
    const struct CMUnitTest tests[] = {
        BARE_TEST(both_libraries_have_each_probe_with_its_arguments),
        BUS_TEST(probes_fire_with_the_values_of_their_messages),
    };
    return run_on_default_loop(tests);
}

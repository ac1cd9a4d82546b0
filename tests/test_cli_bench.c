/* lanebus bench: what it reports, what it refuses, and that it leaves nothing. No figure
 * is judged. */
#include "tests/test_cli.h"

#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>

#define BRIEF "bench", "--duration", "2ms"

static const char *in_scratch(void **state, const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", ((struct fixture *)*state)->scratch, name);
    return path;
}

/* Reads the start of a file, which is empty if missing. It is valid until the next call. */
__attribute__((format(printf, 1, 2))) static const char *text_of(const char *pattern, ...)
{
    static char text[1 << 16];
    char path[PATH_MAX];
    va_list values;
    va_start(values, pattern);
    vsnprintf(path, sizeof path, pattern, values);
    va_end(values);
    memset(text, 0, sizeof text);
    FILE *file = fopen(path, "r");
    if (file) {
        (void)!fread(text, 1, sizeof text - 1, file);
        fclose(file);
    }
    return text;
}

static void check_latency(json_t *result)
{
    json_int_t samples, p50, p90, p99, p999, max;
    assert_json(result, "{s:I, s:{s:I, s:I, s:I, s:I, s:I}}", "samples", &samples, "latency_ns",
                "p50", &p50, "p90", &p90, "p99", &p99, "p99.9", &p999, "max", &max);
    assert_true(0 < p50 && p50 <= p90 && p90 <= p99 && p99 <= p999 && p999 <= max);
    /* The 20 that are due in 2 ms and the two that close the schedule, but none of the warm-up. */
    if (!json_is_true(json_object_get(result, "fell_behind")))
        assert_int_equal(samples, 22);
}

static void check_throughput(json_t *result, json_int_t size)
{
    json_int_t messages, bytes;
    assert_json(result, "{s:I, s:I}", "messages_per_second", &messages, "bytes_per_second", &bytes);
    assert_true(messages > 0 && llabs(bytes - messages * size) <= size);
}

static void check_plain_in_80_columns(const char *text)
{
    for (int column = 0; *text; text++) {
        column = *text == '\n' ? 0 : column + 1;
        assert_true(column <= 80 && (*text == '\n' || (*text >= ' ' && *text <= '~')));
    }
}

static void every_test_is_in_the_text_the_json_and_the_plot(void **state)
{
    char json[PATH_MAX], svg[PATH_MAX];
    const char *text = RUN(0, BRIEF, "--size", "1KiB", "--json", in_scratch(state, "json", json),
                           "--svg", in_scratch(state, "svg", svg))
                           ->out.text;
    assert_contains(text, "1024-byte", "p99.9", "socket, sleeping", "messages/s", "lanebus polling",
                    "\n< ", "%");
    check_plain_in_80_columns(text);
    assert_contains(text_of("%s", svg), "<svg ", "curve polling' points", "curve sleeping' points",
                    ">socket, sleeping<", ">90%<", "</svg>\n");
    assert_null(strstr(text_of("%s", svg), "nan"));

    json_t *whole = parse_json(text_of("%s", json)), *results;
    assert_json(whole, "{s:n, s:o}", "cpus", "results", &results);
    assert_int_equal(json_array_size(results), 6);
    for (size_t i = 0; i < 6; i++) {
        const char *test, *transport;
        json_t *result = json_array_get(results, i);
        assert_json(result, "{s:s, s:s}", "test", &test, "transport", &transport);
        assert_string_equal(test, ARGV("polling", "sleeping", "throughput")[i / 2]);
        assert_string_equal(transport, i % 2 ? "socket" : "lanebus");
        if (i < 4)
            check_latency(result);
        else
            check_throughput(result, 1024);
    }
    json_decref(whole);
}

static void one_cpu_is_enough_and_stdout_can_take_the_json(void **state)
{
    (void)state;
    char cpu[16];
    int here = sched_getcpu(), producer, consumer;
    snprintf(cpu, sizeof cpu, "%d", here);
    json_t *first, *second;
    json_t *whole =
        parse_json(RUN(0, BRIEF, "--cpus", cpu, "--tests", "polling", "--json", "-")->out.text);
    assert_json(whole, "{s:[ii], s:[oo!]}", "cpus", &producer, &consumer, "results", &first,
                &second);
    assert_true(producer == here && consumer == here);
    check_latency(first);
    check_latency(second);
    json_decref(whole);
}

static void misuse_names_the_option_and_the_rule(void **state)
{
    (void)state;
    const struct {
        const char *const *argv, *option, *rule;
    } cases[] = {
        { LANEBUS("bench", "--size", "7"), "--size", "8 to 8MiB" },
        { LANEBUS("bench", "--size", "9MiB"), "--size", "8 to 8MiB" },
        { LANEBUS("bench", "--rate", "0"), "--rate", "from 1 to" },
        { LANEBUS("bench", "--duration", "0"), "--duration", "1ms to 10m" },
        { LANEBUS("bench", "--duration", "10m"), "--rate and --duration", "6000000 messages" },
        { LANEBUS("bench", "--tests", "polling,fast"), "\"fast\"", "throughput" },
        { LANEBUS("bench", "--cpus", "1023"), "CPU 1023", "may not use" },
        { LANEBUS("bench", "--cpus", "0-1"), "--cpus", "whole number" },
        { LANEBUS("bench", "--tests", "throughput", "--svg", "-"), "--svg", "latency" },
        { LANEBUS("bench", "--json", "-", "--svg", "-"), "--json and --svg", "both" },
        { LANEBUS("bench", "--json", "--svg=plot"), "--json", "file's name" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(ENDS(program_start(cases[i].argv, NULL), 2)->err.text, cases[i].option,
                        cases[i].rule);
}

static void a_file_that_cannot_be_written_is_refused_before_the_tests(void **state)
{
    char path[PATH_MAX];
    assert_contains(
        RUN(1, "bench", "--duration", "1m", "--svg", in_scratch(state, "no/plot", path))->err.text,
        path, "No such file");
    assert_contains(
        RUN(1, "bench", "--duration", "1m", "--json", in_scratch(state, "", path))->err.text, path,
        "Is a directory");
}

static size_t count_objects(const struct stat *bus)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "/dev/shm/lanebus-%jx-%jx-*", (uintmax_t)bus->st_dev,
             (uintmax_t)bus->st_ino);
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void ctrl_c_removes_the_bus_and_writes_no_file(void **state)
{
    char json[PATH_MAX], folder[PATH_MAX];
    struct child *bench = START("bench", "--tests", "sleeping", "--rate", "10", "--duration", "1m",
                                "--json", in_scratch(state, "json", json));
    pid_t children[3]; /* the daemon, the producer and the consumer */
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
    wait_until(sscanf(text_of("/proc/%d/task/%d/children", bench->pid, bench->pid), "%d %d %d",
                      &children[0], &children[1], &children[2]) == 3);
    const char *word;
    wait_until(*(word = text_of("/proc/%d/cmdline", children[0])) && strstr(word, "lanebusd"));
    word += strlen(word) + 1;
    assert_string_equal(word, "--dir");
    snprintf(folder, sizeof folder, "%.200s", word + sizeof "--dir");
    struct stat bus;
    assert_system(stat(folder, &bus));
    wait_until(count_objects(&bus) > 0);

    child_signal(bench, SIGINT);
    assert_string_equal(ENDS(bench, KILLED_BY(SIGINT))->err.text, "");
    assert_int_equal(count_objects(&bus), 0);
    assert_true(access(folder, F_OK) < 0 && access(json, F_OK) < 0);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        assert_string_equal(text_of("/proc/%d/stat", children[i]), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(every_test_is_in_the_text_the_json_and_the_plot),
        BARE_TEST(one_cpu_is_enough_and_stdout_can_take_the_json),
        BARE_TEST(misuse_names_the_option_and_the_rule),
        BARE_TEST(a_file_that_cannot_be_written_is_refused_before_the_tests),
        BARE_TEST(ctrl_c_removes_the_bus_and_writes_no_file),
    };
    return run_on_default_loop(tests);
}

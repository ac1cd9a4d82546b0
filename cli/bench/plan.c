#include "cli/bench/plan.h"

#include <inttypes.h>
#include <string.h>

#include "cli/arguments.h"
#include "perf/clock.h"
#include "perf/player.h"
#include "shm/quantity.h"

#define MAX_SIZE     (8 << 20) /* what a channel takes with its default settings */
#define MAX_RATE     1000000
#define MAX_DURATION (600 * SECOND)
#define MAX_MESSAGES 4000000

_Static_assert(MAX_MESSAGES + MAX_MESSAGES / 100 < MAX_SAMPLES, "a rounded period adds a few");

const char *const test_names[TESTS] = { "polling", "sleeping", "throughput" };

enum {
    KEY_TESTS = FIRST_OPTION_KEY,
    KEY_SIZE,
    KEY_RATE,
    KEY_DURATION,
    KEY_CPUS,
    KEY_JSON,
    KEY_SVG
};

static const struct argp_option options[] = {
    { "tests", KEY_TESTS, "LIST", 0, "Some of polling,sleeping,throughput (default: all)" },
    { "size", KEY_SIZE, "BYTES", 0, "Of each message, from 8 to 8MiB (default: 64)" },
    { "rate", KEY_RATE, "N", 0, "Messages per second in the latency tests (default: 10000)" },
    { "duration", KEY_DURATION, "TIME", 0, "Of each test on each transport (default: 500ms)" },
    { "cpus", KEY_CPUS, "A[,B]", 0, "Pin the producer to CPU A, and the consumer to B or else A" },
    { "json", KEY_JSON, "FILE", 0, "Write the results as JSON; - is stdout" },
    { "svg", KEY_SVG, "FILE", 0, "Write a plot of latency by percentile; - is stdout" },
    { 0 },
};

static void parse_tests(struct argp_state *state, char *list, struct plan *plan)
{
    memset(plan->includes, 0, sizeof plan->includes);
    while (list) {
        const char *name = strsep(&list, ",");
        int test = 0;
        while (test < TESTS && !keyword_matches(test_names[test], name))
            test++;
        if (test == TESTS)
            misuse(state, "--tests has \"%s\"; the tests are polling, sleeping and throughput",
                   name);
        else
            plan->includes[test] = true;
    }
}

static size_t parse_size(struct argp_state *state, const char *text)
{
    int64_t size = 0;
    if (!quantity_parse(text, units_of_bytes, &size) || size < (int64_t)PAYLOAD_MIN_SIZE ||
        size > MAX_SIZE)
        misuse(state, "--size is \"%s\"; it must be from 8 to 8MiB", text);
    return (size_t)size;
}

static int64_t parse_duration(struct argp_state *state, const char *text)
{
    int64_t ns = argument_duration(state, "--duration", text);
    if (ns < MILLISECOND || ns > MAX_DURATION)
        misuse(state, "--duration is \"%s\"; it must be from 1ms to 10m", text);
    return ns;
}

static unsigned parse_cpu(struct argp_state *state, const char *text)
{
    unsigned cpu = (unsigned)argument_number(state, "a CPU in --cpus", text, 0, CPU_SETSIZE - 1);
    if (!cpus_include(cpu))
        misuse(state, "--cpus names CPU %u, which this process may not use; see `taskset -cp $$`",
               cpu);
    return cpu;
}

static void parse_cpus(struct argp_state *state, char *list, struct plan *plan)
{
    plan->pinned = true;
    plan->producer_cpu = parse_cpu(state, strsep(&list, ","));
    plan->consumer_cpu = list ? parse_cpu(state, list) : plan->producer_cpu;
}

static void check_whole(struct argp_state *state, const struct plan *plan)
{
    uint64_t messages = plan->rate * (uint64_t)plan->duration_ns / SECOND;
    if (plan_has_latency(plan) && messages > MAX_MESSAGES)
        misuse(state, "--rate and --duration come to %" PRIu64 " messages; the most is %d",
               messages, MAX_MESSAGES);
    if (plan->svg_file && !plan_has_latency(plan))
        misuse(state, "--svg plots latency, so --tests must have polling or sleeping");
    if (plan->svg_file && plan->json_file && strcmp(plan->svg_file, plan->json_file) == 0)
        misuse(state, "--json and --svg both name \"%s\"", plan->svg_file);
}

/* `--json --svg plot.svg` is a slip: in the other commands --json takes no file. */
static const char *parse_file(struct argp_state *state, const char *option, const char *text)
{
    if (!*text || strncmp(text, "--", 2) == 0)
        misuse(state, "%s is \"%s\"; it must be a file's name, or - for stdout", option, text);
    return text;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct plan *plan = ((struct arguments *)state->input)->own;
    switch (key) {
    case KEY_TESTS:
        parse_tests(state, value, plan);
        return 0;
    case KEY_SIZE:
        plan->size = parse_size(state, value);
        return 0;
    case KEY_RATE:
        plan->rate = argument_number(state, "--rate", value, 1, MAX_RATE);
        return 0;
    case KEY_DURATION:
        plan->duration_ns = parse_duration(state, value);
        return 0;
    case KEY_CPUS:
        parse_cpus(state, value, plan);
        return 0;
    case KEY_JSON:
        plan->json_file = parse_file(state, "--json", value);
        return 0;
    case KEY_SVG:
        plan->svg_file = parse_file(state, "--svg", value);
        return 0;
    case ARGP_KEY_END:
        check_whole(state, plan);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct syntax syntax = {
    .argp.options = options,
    .argp.parser = parse_option,
    .argp.doc = "Measure latency and throughput between two processes, on a private bus and on a "
                "Unix socket.\v"
                "Latency is one way, and counts from the time at which a message was due to be "
                "sent. The consumer either polls or sleeps. No other bus is touched.\n\n"
                "Example:\n"
                "  lanebus bench --cpus 2,3 --size 1KiB --duration 5s --svg latency.svg",
};

struct plan plan_parse(int argc, char **argv)
{
    struct plan plan = {
        .includes = { true, true, true },
        .size = 64,
        .rate = 10000,
        .duration_ns = 500 * MILLISECOND,
    };
    arguments_parse(&syntax, argc, argv, &plan);
    return plan;
}

#include "perf/options.h"

#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <lanebus.h>
#include <stdio.h>
#include <stdlib.h>

#include "perf/clock.h"
#include "perf/memory.h"
#include "perf/payload.h"
#include "perf/rows.h"

#define EXIT_MISUSE 2

static const char usage[] =
    "Usage: lanebus-perf [OPTION]...\n"
    "Measures lanebus beside other transports, on the CPUs that it may use (see taskset).\n"
    "\n"
    "  -r, --rows LIST       only these rows, as in poll,stream-*\n"
    "  -e, --entrants LIST   only these entrants, as in lanebus*,aeron\n"
    "  -n, --rounds N        runs of each entrant (11)\n"
    "  -d, --duration TIME   measured part of a run (100ms)\n"
    "  -w, --warm-up TIME    unmeasured part before it (100ms)\n"
    "  -s, --size BYTES      another message size for every row\n"
    "  -p, --producers N     another number of producers for every row\n"
    "  -c, --consumers N     another number of consumers for every row\n"
    "  -k, --shrink N        divide the work of the rows that do a fixed amount by N\n"
    "      --python COMMAND  how to run perf/python.py, for the python row\n"
    "      --svg FILE        plot lanebus against the best peer of each row\n"
    "  -v, --verbose         show each run on stderr\n"
    "  -l, --list            list the rows and their entrants\n"
    "  -h, --help\n"
    "\n"
    "The rows that persist write to $TMPDIR if that is on a disk, else to /var/tmp.\n"
    "Exits with 1 if a run failed. A missed target is reported, and is no failure.\n";

static const char short_options[] = "r:e:n:d:w:s:p:c:k:vlh";

enum { KEY_PYTHON = 256, KEY_SVG };

static const struct option long_options[] = {
    { "rows", required_argument, NULL, 'r' },
    { "entrants", required_argument, NULL, 'e' },
    { "rounds", required_argument, NULL, 'n' },
    { "duration", required_argument, NULL, 'd' },
    { "warm-up", required_argument, NULL, 'w' },
    { "size", required_argument, NULL, 's' },
    { "producers", required_argument, NULL, 'p' },
    { "consumers", required_argument, NULL, 'c' },
    { "python", required_argument, NULL, KEY_PYTHON },
    { "svg", required_argument, NULL, KEY_SVG },
    { "verbose", no_argument, NULL, 'v' },
    { "list", no_argument, NULL, 'l' },
    { "help", no_argument, NULL, 'h' },
    { "shrink", required_argument, NULL, 'k' },
    { 0 },
};

static unsigned parse_number(const char *option, const char *text, long least, long most)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < least || number > most)
        errx(EXIT_MISUSE, "%s is \"%s\"; it must be from %ld to %ld", option, text, least, most);
    return (unsigned)number;
}

static int64_t parse_time(const char *option, const char *text)
{
    int64_t ns;
    if (lanebus_parse_duration(text, &ns) < 0 || ns < MILLISECOND || ns > 600 * SECOND)
        errx(EXIT_MISUSE, "%s is \"%s\"; it must be from 1ms to 10m", option, text);
    return ns;
}

static void list_rows(void)
{
    for (const struct row *row = rows; row < rows + row_count; row++) {
        printf("%-17s", row->name);
        for (const struct entrant *const *entrant = row->entrants; *entrant; entrant++)
            printf(" %s%s", (*entrant)->name, (*entrant)->transport ? "" : " (absent)");
        putchar('\n');
    }
}

static bool matches(const char *patterns, const char *name)
{
    char *copy = format("%s", patterns), *rest = copy;
    bool selected = false;
    while (rest && !selected)
        selected = fnmatch(strsep(&rest, ","), name, 0) == 0;
    free(copy);
    return selected;
}

static bool selects_anything(const struct options *options)
{
    for (const struct row *row = rows; row < rows + row_count; row++)
        if (options_select_row(options, row))
            return true;
    return false;
}

bool options_select_row(const struct options *options, const struct row *row)
{
    for (const struct entrant *const *entrant = row->entrants; *entrant; entrant++)
        if (options_select_entrant(options, *entrant))
            return matches(options->rows, row->name);
    return false;
}

bool options_select_entrant(const struct options *options, const struct entrant *entrant)
{
    return matches(options->entrants, entrant->name);
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .rows = "*",
        .entrants = "*",
        .rounds = 11,
        .shrink = 1,
        .warm_up_ns = 100 * MILLISECOND, /* enough to touch a whole lap of fresh pages */
        .duration_ns = 100 * MILLISECOND,
    };
    for (int key; (key = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;) {
        switch (key) {
        case 'r':
            options.rows = optarg;
            break;
        case 'e':
            options.entrants = optarg;
            break;
        case 'n':
            options.rounds = parse_number("--rounds", optarg, 1, 10000);
            break;
        case 'd':
            options.duration_ns = parse_time("--duration", optarg);
            break;
        case 'w':
            options.warm_up_ns = parse_time("--warm-up", optarg);
            break;
        case 's':
            options.size = parse_number("--size", optarg, PAYLOAD_MIN_SIZE, 8 << 20);
            break;
        case 'p':
            options.producers = parse_number("--producers", optarg, 1, MAX_PRODUCERS);
            break;
        case 'c':
            options.consumers = parse_number("--consumers", optarg, 1, MAX_CONSUMERS);
            break;
        case KEY_PYTHON:
            options.python = optarg;
            break;
        case KEY_SVG:
            options.svg = optarg;
            break;
        case 'k':
            options.shrink = parse_number("--shrink", optarg, 1, 10000);
            break;
        case 'v':
            options.verbose = true;
            break;
        case 'l':
            list_rows();
            exit(EXIT_SUCCESS);
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_MISUSE, "see --help");
        }
    }
    if (optind < argc)
        errx(EXIT_MISUSE, "\"%s\" is no option; see --help", argv[optind]);
    if (!selects_anything(&options))
        errx(EXIT_MISUSE, "no row \"%s\" has an entrant \"%s\"; see --list", options.rows,
             options.entrants);
    return options;
}

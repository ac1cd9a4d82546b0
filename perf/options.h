/* perf/options.h: the command line. */
#pragma once

#include "perf/rows.h"

struct options {
    const char *rows, *entrants; /* shell patterns, separated by commas */
    unsigned rounds;
    int64_t warm_up_ns, duration_ns;
    /* Each of these replaces a row's own, unless it is 0. */
    size_t size;
    unsigned producers, consumers;
    unsigned shrink;          /* divides the work of the rows that do a fixed amount */
    const char *python, *svg; /* or NULL */
    bool verbose;
};

/* Ends the process after --help or --list, and on misuse. */
struct options options_parse(int argc, char **argv);

bool options_select_row(const struct options *options, const struct row *row);
bool options_select_entrant(const struct options *options, const struct entrant *entrant);

/* perf/main.c: lanebus-perf, which measures lanebus beside its peers. */
#include <err.h>
#include <stdlib.h>

#include "perf/memory.h"
#include "perf/report/report.h"

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    /* Before the runs, so that a wrong path does not waste them. */
    FILE *plot = options.svg ? fopen(options.svg, "we") : NULL;
    if (options.svg && !plot)
        err(EXIT_FAILURE, "cannot write %s", options.svg);

    struct contest *contests = allocate(row_count * sizeof *contests);
    size_t count = 0;
    bool failed = false;
    report_method(&options);
    for (const struct row *row = rows; row < rows + row_count; row++) {
        if (!options_select_row(&options, row))
            continue;
        struct contest *contest = &contests[count++];
        contest_hold(contest, row, &options);
        report_contest(contest);
        failed |= contest->failed;
    }
    report_summary(contests, count);
    if (plot) {
        report_plot(plot, contests, count);
        if (ferror(plot) | fclose(plot))
            err(EXIT_FAILURE, "cannot write %s", options.svg);
    }
    while (count > 0)
        contest_clear(&contests[--count]);
    free(contests);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

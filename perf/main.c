/* perf/main.c: lanebus-perf, which measures lanebus beside its peers. */
#include <stdlib.h>

#include "perf/report.h"

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    bool failed = false;

    report_method(&options);
    for (const struct row *row = rows; row->name; row++) {
        if (!options_select_row(&options, row))
            continue;
        struct contest contest;
        contest_hold(&contest, row, &options);
        report_contest(&contest);
        failed |= contest.failed;
        contest_clear(&contest);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

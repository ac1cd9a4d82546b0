/* perf/report.h: prints the table. */
#ifndef PERF_REPORT_H
#define PERF_REPORT_H

#include "perf/contest.h"

void report_method(const struct options *options);
void report_contest(struct contest *contest);

#endif

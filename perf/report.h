/* perf/report.h: prints the table. */
#pragma once

#include "perf/contest.h"

void report_method(const struct options *options);
void report_contest(struct contest *contest);

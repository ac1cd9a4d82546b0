/* perf/report/report.h: what lanebus-perf makes of its contests. */
#pragma once

#include <stdio.h>

#include "perf/contest.h"

void report_method(const struct options *options);
void report_contest(struct contest *contest);

/* Every target once, the furthest from being met first. */
void report_summary(struct contest *contests, size_t count);

/* An SVG of lanebus's speed against the best peer's, for each row that has a peer. */
void report_plot(FILE *file, struct contest *contests, size_t count);

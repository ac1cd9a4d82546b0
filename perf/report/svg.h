/* perf/report/svg.h: the card that a plot is drawn on, for a light page or a dark one. */
#pragma once

#include <stdio.h>

#define SVG_MARGIN 24

/* Draws the card and its title. `style` adds to these classes: legend, grid and minor; and blue and
 * orange, which set currentColor. */
void svg_begin(FILE *file, int width, int height, const char *title, const char *style);
void svg_end(FILE *file);

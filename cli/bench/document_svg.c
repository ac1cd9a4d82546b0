/* Latency by percentile. Both axes are logarithmic: each step to the right is one more nine. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/bench/documents.h"
#include "cli/bench/words.h"
#include "perf/report/svg.h"

enum { WIDTH = 800, HEIGHT = 460, LEFT = 80, RIGHT = 760, TOP = 112, BOTTOM = 400 };
enum { LEGEND_Y = 86, LEGEND_STEP = 172, POINTS_PER_NINE = 40 };

static const char style[] =
    ".curve { fill: none; stroke: currentColor; stroke-width: 2.25; stroke-linejoin: round }\n"
    ".sleeping { stroke-dasharray: 7 4 }\n";

static const char *const colours[CARRIERS] = { "blue", "orange" };

struct axes {
    int nines;           /* 3 ends at 99.9% */
    int lowest, highest; /* powers of ten, in ns */
};

/* Where a trial's largest sample lies. */
static double nines_of(const struct trial *trial)
{
    return log10((double)trial->result.samples.count);
}

static double decades_at(const struct trial *trial, double percent)
{
    return log10(fmax(1, trial_latency_ns(trial, percent)));
}

static struct axes fit_axes(const struct trials *trials)
{
    double nines = 1, lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < trials->latency_count; i++) {
        nines = fmax(nines, nines_of(&trials->each[i]));
        lowest = fmin(lowest, decades_at(&trials->each[i], 0));
        highest = fmax(highest, decades_at(&trials->each[i], 100));
    }
    /* The few samples beyond a round number do not deserve a nine of their own. */
    return (struct axes){ (int)ceil(nines - 0.01), (int)lowest, (int)highest + 1 };
}

static double x_of(const struct axes *axes, double nines)
{
    return LEFT + (RIGHT - LEFT) * nines / axes->nines;
}

static double y_of(const struct axes *axes, double decades)
{
    return BOTTOM - (BOTTOM - TOP) * (decades - axes->lowest) / (axes->highest - axes->lowest);
}

static double percent_at(double nines)
{
    return 100 - 100 * pow(10, -nines);
}

static void draw_latency_axis(FILE *file, const struct axes *axes)
{
    for (int decade = axes->lowest; decade <= axes->highest; decade++) {
        fprintf(file, "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n", LEFT - 10,
                y_of(axes, decade) + 4, rounded_bound(pow(10, decade)).text);
        for (int times = 1; times <= (decade < axes->highest ? 9 : 1); times++)
            fprintf(file, "<path class='grid%s' d='M%d %.1fH%d'/>\n", times > 1 ? " minor" : "",
                    LEFT, y_of(axes, decade + log10(times)), RIGHT);
    }
}

static void draw_percentile_tick(FILE *file, const struct axes *axes, double nines)
{
    double x = x_of(axes, nines);
    fprintf(file, "<path class='grid' d='M%.1f %dV%d'/>\n", x, TOP, BOTTOM);
    fprintf(file, "<text x='%.1f' y='%d' text-anchor='middle'>%.8g%%</text>\n", x, BOTTOM + 20,
            percent_at(nines));
}

static void draw_percentile_axis(FILE *file, const struct axes *axes)
{
    draw_percentile_tick(file, axes, log10(2)); /* the median */
    for (int nines = 0; nines <= axes->nines; nines++)
        if (nines > 0 || axes->nines < 6) /* else its label would touch the median's */
            draw_percentile_tick(file, axes, nines);
    fprintf(file,
            "<text x='%d' y='%d' text-anchor='middle'>Percentile (a dot is the maximum)</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 44);
}

static void draw_trial(FILE *file, const struct axes *axes, const struct trial *trial, int place)
{
    const char *carrier = carrier_names[trial->carrier], *test = test_names[trial->test];
    double end = nines_of(trial), x = x_of(axes, end), y = y_of(axes, decades_at(trial, 100));

    fprintf(file, "<g class='%s'>\n<polyline class='curve %s' points='", colours[trial->carrier],
            test);
    for (int point = 0; point < end * POINTS_PER_NINE; point++) {
        double nines = (double)point / POINTS_PER_NINE;
        fprintf(file, "%.1f,%.1f ", x_of(axes, nines),
                y_of(axes, decades_at(trial, percent_at(nines))));
    }
    fprintf(file, "%.1f,%.1f'/>\n<circle cx='%.1f' cy='%.1f' r='3.5' fill='currentColor'/>\n", x, y,
            x, y);

    int legend_x = LEFT + place * LEGEND_STEP;
    fprintf(file, "<path class='curve %s' d='M%d %dh29'/>\n", test, legend_x, LEGEND_Y);
    fprintf(file, "<text class='legend' x='%d' y='%d'>%s, %s%s</text>\n</g>\n", legend_x + 37,
            LEGEND_Y + 4, carrier, test, trial->fell_behind ? "*" : "");
}

static void draw_heading(FILE *file, const struct trials *trials, const struct plan *plan)
{
    svg_begin(file, WIDTH, HEIGHT, "One-way latency: lanebus and a Unix socket", style);
    fprintf(file, "<text x='%d' y='56'>%" PRIu64 " sends per second, ", SVG_MARGIN, plan->rate);
    describe_plan(file, plan);
    bool any_behind = false;
    for (size_t i = 0; i < trials->latency_count; i++)
        any_behind |= trials->each[i].fell_behind;
    fprintf(file, "%s</text>\n", any_behind ? " (* could not keep the rate)" : "");
}

int document_svg(FILE *file, const struct trials *trials, const struct plan *plan)
{
    struct axes axes = fit_axes(trials);
    draw_heading(file, trials, plan);
    draw_latency_axis(file, &axes);
    draw_percentile_axis(file, &axes);
    for (size_t i = 0; i < trials->latency_count; i++)
        draw_trial(file, &axes, &trials->each[i], (int)i);
    svg_end(file);
    return EXIT_SUCCESS;
}

/* perf/report/plot.c: draws a bar for each row and placement, from the best peer's speed to
 * lanebus's, on a logarithmic axis. */
#include <math.h>
#include <stdlib.h>

#include "perf/memory.h"
#include "perf/report/report.h"
#include "perf/report/svg.h"
#include "perf/report/verdict.h"

enum {
    WIDTH = 800,
    LEFT = 160,
    RIGHT = 625,
    TOP = 116,
    FOOT = 40,
    LEGEND_Y = 80,
    LEGEND_STEP = 150
};
enum { BAR_STEP = 13, BAR_HEIGHT = 10, ROW_GAP = 8 };

static const char style[] = "text.small { font-size: 11px }\n"
                            ".grey { color: #8c959f }\n"
                            ".even { stroke: #8c959f }\n";

static const char *const colours[PLACEMENTS] = { "blue", "orange", "grey" };

struct bar {
    const char *row, *peer;
    enum placement placement;
    double speed, target; /* multiples of the peer's speed; the target is NAN if there is none */
    int y;                /* of its middle */
};

struct plot {
    FILE *file;
    struct bar *bars;
    size_t count;
    double lowest, highest; /* powers of ten */
    int bottom;
};

/* The row's first entrant against the peer that does best. Its speed is NAN if either
 * is lacking. */
static struct bar measure_bar(struct contest *contest, enum placement placement)
{
    const struct row *row = contest->row;
    double ours = contest_median(contest, row->entrants[0], placement), margin = NAN;
    struct bar bar = { .row = row->name, .placement = placement, .speed = NAN };
    for (const struct entrant *const *entrant = row->entrants; *entrant; entrant++) {
        double speed =
            speed_ratio(row->workload, ours, contest_median(contest, *entrant, placement));
        if ((*entrant)->role == ROLE_PEER && speed > 0 && !(speed >= bar.speed)) {
            bar.speed = speed;
            bar.peer = (*entrant)->name;
        }
    }
    /* A target may name another peer, or a floor: the mark is where the bar would meet them all. */
    for (const struct target *target = row->targets; target->subject; target++)
        if (target->subject == row->entrants[0] && target->limit > 0 && target->reference &&
            target->reference->role != ROLE_OURS)
            margin = fmin(margin, verdict_on(contest, target, placement).margin);
    bar.target = bar.speed / margin;
    return bar;
}

static void add_row(struct plot *plot, struct contest *contest)
{
    size_t before = plot->count;
    for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
        struct bar bar = measure_bar(contest, placement);
        if (!isfinite(bar.speed))
            continue;
        bar.y = plot->bottom + (ROW_GAP + BAR_STEP) / 2;
        plot->bottom += BAR_STEP;
        plot->lowest = fmin(plot->lowest, log10(fmin(bar.speed, bar.target)));
        plot->highest = fmax(plot->highest, log10(fmax(bar.speed, bar.target)));
        plot->bars[plot->count++] = bar;
    }
    if (plot->count > before)
        plot->bottom += ROW_GAP;
}

static double x_of(const struct plot *plot, double speed)
{
    return LEFT + (RIGHT - LEFT) * (log10(speed) - plot->lowest) / (plot->highest - plot->lowest);
}

static void draw_axis(const struct plot *plot)
{
    static const int steps[] = { 1, 2, 5 };
    for (int decade = (int)floor(plot->lowest); decade <= plot->highest; decade++) {
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            double speed = steps[i] * pow(10, decade), x = x_of(plot, speed);
            if (x < LEFT || x > RIGHT)
                continue;
            fprintf(plot->file, "<path class='%s' d='M%.1f %dV%d'/>\n",
                    i > 0    ? "grid minor"
                    : decade ? "grid"
                             : "even",
                    x, TOP, plot->bottom);
            for (int y = TOP - 6; y <= plot->bottom + 16; y += plot->bottom - TOP + 22)
                fprintf(plot->file,
                        "<text class='small' x='%.1f' y='%d' text-anchor='middle'>%g</text>\n", x,
                        y, speed);
        }
    }
}

static void draw_box(FILE *file, enum placement placement, double from, double to, int y)
{
    fprintf(file,
            "<rect class='%s' fill='currentColor' x='%.1f' y='%d' width='%.1f' height='%d'/>\n",
            colours[placement], fmin(from, to), y - BAR_HEIGHT / 2, fmax(1, fabs(to - from)),
            BAR_HEIGHT);
}

static void draw_target(FILE *file, double x, int y)
{
    fprintf(file, "<path class='legend' d='M%.1f %dl4 6l-4 6l-4-6z'/>\n", x, y - 6);
}

static void draw_bar(const struct plot *plot, const struct bar *bar)
{
    FILE *file = plot->file;
    if (bar == plot->bars || bar[-1].row != bar->row)
        fprintf(file, "<text class='legend' x='%d' y='%d'>%s</text>\n", SVG_MARGIN, bar->y + 4,
                bar->row);
    draw_box(file, bar->placement, x_of(plot, 1), x_of(plot, bar->speed), bar->y);
    if (isfinite(bar->target))
        draw_target(file, x_of(plot, bar->target), bar->y);
    fprintf(file, "<text class='small' x='%d' y='%d'>%.*f × %s%s</text>\n", RIGHT + 10, bar->y + 4,
            decimals_for(bar->speed), bar->speed, bar->peer,
            bar->speed < bar->target ? ", missed" : "");
}

static void draw_legend(FILE *file)
{
    fprintf(file,
            "<text x='%d' y='56'>Medians from one run of lanebus-perf. To the right of 1, lanebus "
            "is faster.</text>\n",
            SVG_MARGIN);
    for (int place = 0; place <= PLACEMENTS; place++) {
        int x = SVG_MARGIN + place * LEGEND_STEP;
        if (place < PLACEMENTS)
            draw_box(file, place, x, x + 16, LEGEND_Y);
        else
            draw_target(file, x + 12, LEGEND_Y);
        fprintf(file, "<text class='legend' x='%d' y='%d'>%s</text>\n", x + 22, LEGEND_Y + 4,
                place < PLACEMENTS ? placement_names[place] : "target");
    }
}

void report_plot(FILE *file, struct contest *contests, size_t count)
{
    struct plot plot = { file, allocate(count * PLACEMENTS * sizeof *plot.bars), .bottom = TOP };
    for (size_t i = 0; i < count; i++)
        add_row(&plot, &contests[i]);
    plot.lowest -= 0.1; /* room for a mark at either end */
    plot.highest += 0.1;

    svg_begin(file, WIDTH, plot.bottom + FOOT, "Speed of lanebus, as a multiple of the best peer's",
              style);
    draw_legend(file);
    draw_axis(&plot);
    for (size_t i = 0; i < plot.count; i++)
        draw_bar(&plot, &plot.bars[i]);
    svg_end(file);
    free(plot.bars);
}

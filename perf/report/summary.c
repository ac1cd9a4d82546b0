/* perf/report/summary.c: ranks the targets by how far each is from being met. */
#include <math.h>
#include <stdlib.h>

#include "perf/memory.h"
#include "perf/report/report.h"
#include "perf/report/verdict.h"
#include "perf/workload.h"

enum { CLAIM_WIDTH = 42, CELL_WIDTH = 15 };

struct line {
    const struct row *row;
    const struct target *target;
    struct verdict verdicts[PLACEMENTS];
    double margin; /* the worst placement's; NAN if none was measured */
};

static struct line judge(struct contest *contest, const struct target *target)
{
    struct line line = { contest->row, target, .margin = NAN };
    for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
        line.verdicts[placement] = verdict_on(contest, target, placement);
        line.margin = fmin(line.margin, line.verdicts[placement].margin);
    }
    return line;
}

static int worst_first(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    double first = fmin(a->margin, INFINITY), second = fmin(b->margin, INFINITY);
    return first != second ? (first > second) - (first < second)
                           : (a->target > b->target) - (a->target < b->target);
}

static char *claim_of(const struct line *line)
{
    const struct target *target = line->target;
    const char *part = line->verdicts[PLACEMENT_EITHER].part;
    if (!target->reference)
        return format("%s, %s", target->subject->name, line->row->workload->unit);
    if (line->row->workload->parts)
        return format("steepest growth%s%s", part ? ": " : "", part ? part : "");
    return format("%s / %s, %s", target->subject->name, target->reference->name,
                  target->bound == SPEED_AT_LEAST ? "speed" : "time");
}

static void print_line(const struct line *line)
{
    char *claim = claim_of(line);
    printf("  %-17s %-*s %s %-5g", line->row->name, CLAIM_WIDTH, claim,
           target_relation(line->target), line->target->limit);
    free(claim);
    bool is_placed = !line->row->workload->ignores_placement;
    for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
        struct verdict verdict = line->verdicts[placement];
        if (is_placed == (placement == PLACEMENT_EITHER))
            continue;
        if (isnan(verdict.value))
            printf(" %8s %-6s", "-", "");
        else
            printf(" %8.*f %-6s", decimals_for(verdict.value), verdict.value,
                   verdict_word(verdict));
    }
    puts(is_placed ? "" : "  (either placement)");
}

void report_summary(struct contest *contests, size_t count)
{
    struct line *lines = allocate(count * MAX_TARGETS * sizeof *lines);
    size_t total = 0, met = 0, missed = 0;
    for (struct contest *contest = contests; contest < contests + count; contest++)
        for (const struct target *target = contest->row->targets; target->subject; target++)
            if (target->limit > 0)
                lines[total++] = judge(contest, target);
    qsort(lines, total, sizeof *lines, worst_first);

    if (total > 0)
        printf("\n%-*s %-8s %*s %*s\n", 20 + CLAIM_WIDTH, "Targets, worst first", "target",
               CELL_WIDTH, placement_names[PLACEMENT_SHARED], CELL_WIDTH,
               placement_names[PLACEMENT_SEPARATE]);
    for (const struct line *line = lines; line < lines + total; line++) {
        print_line(line);
        met += line->margin >= 1;
        missed += line->margin < 1;
    }
    if (total > 0)
        printf("Met wherever measured: %zu. Missed: %zu. Not measured (-): %zu.\n", met, missed,
               total - met - missed);
    free(lines);
}

#include "cli/bench/histogram.h"

#include <math.h>
#include <sys/param.h>

#include "cli/bench/words.h"
#include "cli/output.h"

#define BUCKETS     39 /* the last ends after more than an hour */
#define LABEL_WIDTH 9
#define SHARE_WIDTH 6
#define LINE_WIDTH  80
#define EIGHTHS     8

struct column {
    size_t counts[BUCKETS], total;
};

/* 1, 2, 5, 10, 20 and so on. */
static double bucket_end_ns(int bucket)
{
    int decade = bucket / 3;
    return (double[]){ 1, 2, 5 }[bucket % 3] * pow(10, decade);
}

static struct column count_samples(const struct series *sorted)
{
    struct column column = { .total = sorted->count };
    size_t next = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (double end = bucket_end_ns(bucket); next < sorted->count && sorted->values[next] < end;
             next++)
            column.counts[bucket]++;
    return column;
}

/* Returns how many cells it took. */
static int print_bar(double share, int width)
{
    static const char *const blocks[EIGHTHS] = { "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
    int cells = 0;
    for (int left = (int)lround(share * width * EIGHTHS); left > 0; left -= EIGHTHS, cells++)
        fputs(output_is_terminal()  ? blocks[MIN(left, EIGHTHS) - 1]
              : left >= EIGHTHS / 2 ? "#"
                                    : ".",
              stdout);
    return cells;
}

/* Spaces are owed rather than printed, so that no line ends in them. Returns the new debt. */
static int print_cell(const struct column *column, int bucket, int width, int spaces)
{
    if (column->counts[bucket] == 0)
        return spaces + width;
    double share = (double)column->counts[bucket] / (double)column->total;
    char text[16] = "<0.1%";
    if (share >= 0.001)
        snprintf(text, sizeof text, "%.*f%%", share < 0.9995 ? 1 : 0, 100 * share);
    int bar_width = width - SHARE_WIDTH - 1;
    printf("%*s%s", spaces + SHARE_WIDTH, text, share * bar_width * EIGHTHS < 0.5 ? "" : " ");
    int cells = print_bar(share, bar_width);
    return bar_width - cells + (cells == 0);
}

void histogram_print(const struct trials *trials)
{
    size_t count = trials->latency_count;
    if (count == 0)
        return;
    int width = (LINE_WIDTH - LABEL_WIDTH) / (int)count, first = BUCKETS, last = 0;
    struct column columns[TESTS * CARRIERS];

    printf("\n%-*s", LABEL_WIDTH, "Messages");
    for (size_t i = 0; i < count; i++) {
        const struct trial *trial = &trials->each[i];
        int used = printf(" %s %s", carrier_names[trial->carrier], test_names[trial->test]);
        printf("%*s", i + 1 < count ? width - used : 0, "");
        columns[i] = count_samples(&trial->result.samples);
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            if (columns[i].counts[bucket]) {
                first = MIN(first, bucket);
                last = MAX(last, bucket);
            }
    }
    putchar('\n');

    for (int bucket = first; bucket <= last; bucket++) {
        printf("< %6s ", rounded_bound(bucket_end_ns(bucket)).text);
        int spaces = 0;
        for (size_t i = 0; i < count; i++)
            spaces = print_cell(&columns[i], bucket, width, spaces);
        putchar('\n');
    }
}

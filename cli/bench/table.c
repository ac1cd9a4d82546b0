#include "cli/bench/table.h"

#include <inttypes.h>

#include "cli/bench/words.h"

#define LABEL  "%-26s"
#define FIGURE "%10s"

static void print_latency(const struct trial *trial, const struct plan *plan, bool is_first)
{
    char label[48];
    if (is_first) {
        snprintf(label, sizeof label, "Latency at %" PRIu64 "/s", plan->rate);
        printf("\n" LABEL, label);
        for (int i = 0; i < MARKS; i++)
            printf(FIGURE, marks[i].name);
        putchar('\n');
    }
    snprintf(label, sizeof label, "  %s, %s", carrier_names[trial->carrier],
             test_names[trial->test]);
    printf(LABEL, label);
    for (int i = 0; i < MARKS; i++)
        printf(FIGURE, rounded_latency(trial_latency_ns(trial, marks[i].percent)).text);
    putchar('\n');
    if (trial->fell_behind)
        puts("    fell over a second behind and stopped; try a lower --rate");
}

static void print_throughput(const struct trial *trial, const struct plan *plan, bool is_first)
{
    if (is_first)
        printf("\n" LABEL FIGURE FIGURE "\n", "Throughput", "messages/s", "bytes/s");
    double rate = trial_messages_per_second(trial);
    printf("  %-24s" FIGURE FIGURE "\n", carrier_names[trial->carrier],
           rounded_magnitude(rate).text, rounded_magnitude(rate * (double)plan->size).text);
}

void bench_table_extend(const struct trials *trials, const struct plan *plan)
{
    const struct trial *latest = &trials->each[trials->count - 1];
    if (trials->count == 1) {
        fputs("Settings: ", stdout);
        describe_plan(stdout, plan);
        putchar('\n');
    }
    if (latest->test == TEST_THROUGHPUT)
        print_throughput(latest, plan, trials->count == trials->latency_count + 1);
    else
        print_latency(latest, plan, trials->count == 1);
}

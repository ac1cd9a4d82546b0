/* For each scene and victim, traces which points the victim reaches. Then runs stop_once for each
 * of those, with each fault. Last, checks that no point in the code was left out. */
#include "tests/stops/play.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "tests/stop_once"

/* A run mostly waits. */
enum { RUNS_AT_ONCE = 12, CASTINGS_MAX = 64, FAILURES_SHOWN = 8 };

struct point {
    char name[POINT_NAME_SIZE];
    unsigned hits; /* in the latest trace */
    unsigned halts[FAULTS];
};

struct casting {
    const struct scene *scene;
    enum victim victim;
    char name[128];
};

struct run {
    struct child *child;
    struct point *point;
    enum fault fault;
    unsigned hit;
};

static struct point points[POINTS_MAX];
static size_t point_count;
static struct run runs[RUNS_AT_ONCE];
static unsigned failures;
static uint64_t seed;

/* Every run lists the same points in the same order. */
static void trace(const struct casting *casting)
{
    struct child *child =
        program_run(ARGV(PROGRAM, casting->scene->name, victim_names[casting->victim]), NULL);
    check(child->status == 0, "it fails with no fault:\n%s", child->err.text);
    point_count = 0;
    for (char *line = child->out.text; (line = strstr(line, "\npoint "));) {
        struct point *point = &points[point_count++];
        line += strlen("\npoint ");
        int length = (int)strcspn(line, " ");
        snprintf(point->name, sizeof(point->name), "%.*s", length, line);
        point->hits = strtoul(line + length, NULL, 10);
    }
}

static void finish(const struct casting *casting, struct run *run)
{
    if (child_wait(run->child) != 0) {
        failures++;
        print_error("%s %s %s %s %s %u\n", built_file(PROGRAM), casting->scene->name,
                    victim_names[casting->victim], fault_names[run->fault], run->point->name,
                    run->hit);
        fputs(run->child->err.text, stderr);
    } else if (strstr(run->child->out.text, "\nhalted\n")) {
        run->point->halts[run->fault]++;
    }
    run->child = NULL;
}

/* Each run has a watchdog of its own. */
static size_t count_running(const struct casting *casting)
{
    size_t count = 0;
    for (struct run *run = runs; run < runs + RUNS_AT_ONCE; run++) {
        if (run->child && child_has_ended(run->child))
            finish(casting, run);
        count += run->child != NULL;
    }
    return count;
}

static void wait_for_runs(const struct casting *casting, size_t at_most)
{
    while (count_running(casting) > at_most)
        let_time_pass(MILLISECOND);
}

static void start(const struct casting *casting, struct point *point, enum fault fault,
                  unsigned hit)
{
    wait_for_runs(casting, RUNS_AT_ONCE - 1);
    struct run *run = runs;
    while (run->child)
        run++;
    char number[16];
    snprintf(number, sizeof(number), "%u", hit);
    *run = (struct run){ program_start(ARGV(PROGRAM, casting->scene->name,
                                            victim_names[casting->victim], fault_names[fault],
                                            point->name, number),
                                       NULL),
                         point, fault, hit };
}

static void survives_every_stop(void **state)
{
    const struct casting *casting = *state;
    uint64_t random = seed;
    failures = 0;
    trace(casting);
    for (struct point *point = points; point < points + point_count && failures < FAILURES_SHOWN;
         point++) {
        if (point->hits == 0)
            continue;
        start(casting, point, KILL, 1);
        start(casting, point, PAUSE, 1);
        start(casting, point, PAUSE_THEN_KILL, 1 + random_below(&random, point->hits));
        if (point->hits > 1)
            start(casting, point, random_below(&random, 2) ? KILL : PAUSE,
                  2 + random_below(&random, point->hits - 1));
    }
    wait_for_runs(casting, 0);
    children_release();
    check(failures == 0, "%u runs failed; each command above repeats one", failures);
}

static void every_point_met_a_kill_and_a_pause(void **state)
{
    (void)state;
    unsigned untested = 0, halts = 0;
    for (const struct point *point = points; point < points + point_count; point++) {
        halts += point->halts[KILL] + point->halts[PAUSE] + point->halts[PAUSE_THEN_KILL];
        if (!point->halts[KILL] || !point->halts[PAUSE]) {
            print_error("%s: %u kills, %u pauses\n", point->name, point->halts[KILL],
                        point->halts[PAUSE]);
            untested++;
        }
    }
    print_message("%u halts at %zu points\n", halts, point_count);
    check(point_count > 0 && untested == 0, "%u points need a scene that reaches them", untested);
}

int main(void)
{
    static struct casting castings[CASTINGS_MAX];
    static struct CMUnitTest tests[CASTINGS_MAX + 1];
    const struct scene *const lists[] = SCENE_LISTS;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct scene *scene = lists[i]; scene->name; scene++) {
            for (enum victim victim = ACTOR; victim <= DAEMON; victim++) {
                if (!(scene->victims & victim))
                    continue;
                assert_true(count < CASTINGS_MAX);
                struct casting *casting = &castings[count];
                *casting = (struct casting){ scene, victim };
                snprintf(casting->name, sizeof(casting->name), "%s, halting the %s", scene->name,
                         victim_names[victim]);
                tests[count++] = (struct CMUnitTest){ casting->name, survives_every_stop,
                                                      .initial_state = casting };
            }
        }
    }
    tests[count++] = (struct CMUnitTest)cmocka_unit_test(every_point_met_a_kill_and_a_pause);
    seed = test_seed();
    return fixture_run(__FILE__, tests, count, false);
}

/* Plays one scene with one fault, or with none, and prints how often each point was hit. */
#include "tests/stops/play.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct plot plot = { .point = "" };

/* A forked child would be blamed for a peer's thread that the test has yet to join. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "report_thread_leaks=0";
}

static const struct scene *find_scene(const char *name)
{
    const struct scene *const lists[] = SCENE_LISTS;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct scene *scene = lists[i]; scene->name; scene++)
            if (strcmp(scene->name, name) == 0)
                return scene;
    return NULL;
}

static bool read_plot(int count, char **words)
{
    if (count != 2 && count != 5)
        return false;
    plot.scene = find_scene(words[0]);
    plot.victim = strcmp(words[1], victim_names[DAEMON]) == 0 ? DAEMON : ACTOR;
    if (count == 5) {
        while (plot.fault < FAULTS && strcmp(words[2], fault_names[plot.fault]) != 0)
            plot.fault++;
        plot.point = words[3];
        plot.hit = strtoul(words[4], NULL, 10);
    }
    return plot.scene && plot.fault < FAULTS && strcmp(words[1], victim_names[plot.victim]) == 0;
}

static void the_others_go_on(void **state)
{
    const struct board *board = play(*state, &plot);
    for (unsigned i = 0; i < board->row_count; i++)
        printf("point %s %u\n", board->rows[i].name, board->rows[i].hits);
    if (board->state == TRAP_SPRUNG)
        puts("halted");
}

int main(int argc, char **argv)
{
    if (!read_plot(argc - 1, argv + 1)) {
        fprintf(stderr, "usage: %s SCENE actor|daemon [kill|pause|pause-then-kill POINT HIT]\n",
                argv[0]);
        return 2;
    }
    unsetenv("TEST_FILTER");
    unsetenv("CMOCKA_TEST_ABORT"); /* from child_fork(); it would leave out the teardown */
    const struct CMUnitTest tests[] = { BARE_TEST(the_others_go_on) };
    return run_on_default_loop(tests);
}

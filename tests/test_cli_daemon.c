/* When the command line starts a daemon, and lanebus stop. */
#include "tests/test_cli.h"

#include <sys/stat.h>

#define STARTED "started a daemon"

/* Moves the default bus, and every file that its daemon may touch, into the scratch folder. */
static int use_default_bus(void **state)
{
    fixture_bare(state);
    struct fixture *fixture = *state;
    assert_system(setenv("XDG_RUNTIME_DIR", fixture->scratch, 1));
    assert_system(setenv("XDG_CONFIG_HOME", fixture->scratch, 1));
    assert_system(setenv("XDG_STATE_HOME", fixture->scratch, 1));
    assert_system(unsetenv("LANEBUS_DIR"));
    snprintf(fixture->directory, sizeof fixture->directory, "%s/lanebus", fixture->scratch);
    return 0;
}

/* A detached daemon would outlive a test that failed. */
static int stop_default_bus(void **state)
{
    program_run(LANEBUS("stop"), NULL);
    return fixture_teardown(state);
}

#define DEFAULT_BUS_TEST(test)                                                                     \
    cmocka_unit_test_setup_teardown(test, use_default_bus, stop_default_bus)

static void stop_ends_a_daemon_in_the_foreground(void **state)
{
    struct fixture *fixture = *state;
    RUN(0, "stop");
    ENDS(fixture->daemon, 0);
    assert_contains(RUN(1, "stop")->err.text, "no daemon", fixture->directory);
}

static void no_daemon_is_started_on_a_bus_that_the_user_named(void **state)
{
    struct fixture *fixture = *state;
    assert_system(setenv("LANEBUS_DIR", fixture->directory, 1));
    assert_contains(RUN(1, "pub", CHANNEL, "a")->err.text, "no daemon", fixture->directory);
    RUN(1, "list");
}

static void only_pub_sub_and_create_start_a_daemon(void **state)
{
    (void)state;
    const char *const *starters[] = { LANEBUS("pub", CHANNEL), LANEBUS("sub", CHANNEL, "--count=0"),
                                      LANEBUS("create", CHANNEL) };
    for (size_t i = 0; i < COUNT_OF(starters); i++) {
        assert_contains(RUN(1, "list")->err.text, "no daemon");
        assert_contains(ENDS(program_start(starters[i], NULL), 0)->err.text, STARTED,
                        "lanebus stop");
        assert_string_equal(ENDS(program_start(starters[i], NULL), 0)->err.text, "");
        RUN(0, "stop");
    }
}

static void clients_that_race_start_one_daemon(void **state)
{
    (void)state;
    struct child *subs[4];
    for (size_t i = 0; i < COUNT_OF(subs); i++)
        subs[i] = START("sub", CHANNEL, "--count", "1");
    int starts = strstr(RUN(0, "pub", CHANNEL, "a", "--wait-for", "4")->err.text, STARTED) != NULL;
    for (size_t i = 0; i < COUNT_OF(subs); i++) {
        assert_string_equal(ENDS(subs[i], 0)->out.text, "a\n");
        starts += strstr(subs[i]->err.text, STARTED) != NULL;
    }
    assert_int_equal(starts, 1);
}

static void the_started_daemon_keeps_no_pipe_open(void **state)
{
    (void)state;
    int ends[2];
    assert_system(pipe(ends)); /* inherited twice: as stdout, and under its own number */
    RUN_WITH(STREAMS(.stdout_fd = ends[1]), 0, "create", CHANNEL);
    close(ends[1]);
    assert_true(becomes_readable(ends[0], PATIENCE));
    assert_int_equal(read(ends[0], &(char){ 0 }, 1), 0);
    close(ends[0]);
}

static void a_daemon_that_cannot_start_says_why(void **state)
{
    struct fixture *fixture = *state;
    char path[2 * FIXTURE_PATH_SIZE];
    assert_system(mkdir(fixture->directory, 0700));
    snprintf(path, sizeof path, "%s/lanebus/lanebusd.conf", fixture->scratch);
    int config = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_system(dprintf(config, "not a setting\n"));
    close(config);
    assert_contains(RUN(1, "create", CHANNEL)->err.text, path, "failed to start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(stop_ends_a_daemon_in_the_foreground),
        DEFAULT_BUS_TEST(no_daemon_is_started_on_a_bus_that_the_user_named),
        DEFAULT_BUS_TEST(only_pub_sub_and_create_start_a_daemon),
        DEFAULT_BUS_TEST(clients_that_race_start_one_daemon),
        DEFAULT_BUS_TEST(the_started_daemon_keeps_no_pipe_open),
        DEFAULT_BUS_TEST(a_daemon_that_cannot_start_says_why),
    };
    return run_on_default_loop(tests);
}

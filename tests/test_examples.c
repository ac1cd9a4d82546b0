/* The programs that the README shows, and the demo. */
#include "tests/test_cli.h"

static void run_in_order(void **state, const char *first, const char *second)
{
    struct child *early = program_start(ARGV(first), NULL);
    wait_until(channel_exists(bus_of(state), "greetings"));
    struct child *late = ENDS(program_start(ARGV(second), NULL), 0);
    ENDS(early, 0);
    assert_string_equal((early->out.size > 0 ? early : late)->out.text,
                        "priority 9: wake up\npriority 4: hello\n");
}

static void the_producer_may_start_first(void **state)
{
    run_in_order(state, "examples/producer", "examples/consumer");
}

static void the_consumer_may_start_first(void **state)
{
    run_in_order(state, "examples/consumer", "examples/producer");
}

static void without_a_daemon_they_say_so(void **state)
{
    (void)state;
    assert_contains(ENDS(program_start(ARGV("examples/producer"), NULL), 1)->err.text, "no daemon");
    assert_contains(ENDS(program_start(ARGV("examples/consumer"), NULL), 1)->err.text, "no daemon");
}

static void the_demo_passes_its_checks_and_removes_its_folder(void **state)
{
    struct fixture *fixture = *state;
    assert_system(setenv("TMPDIR", fixture->directory, 1));
    struct child *demo = program_start(ARGV("examples/demo"), NULL);
    assert_system(unsetenv("TMPDIR"));
    assert_contains(ENDS(demo, 0)->out.text, "EMERGENCY STOP", "median", "Every check passed");
    assert_string_equal(demo->err.text, "");
    assert_system(rmdir(fixture->directory));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_producer_may_start_first),
        BUS_TEST(the_consumer_may_start_first),
        BARE_TEST(without_a_daemon_they_say_so),
        BARE_TEST(the_demo_passes_its_checks_and_removes_its_folder),
    };
    return run_on_default_loop(tests);
}

/* Where a client looks for its bus, and where a daemon keeps what persists. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/sandbox.h"
#include "tests/support/users.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

static void expect_to_find_the_bus(void)
{
    struct lanebus *bus = connect_bus();
    assert_true(channel_exists(bus, CHANNEL));
    lanebus_close(&bus);
}

/* The scratch folder stands in for /tmp. */
static void look_in_each_place(void *fixture)
{
    const struct fixture *f = fixture;
    struct lanebus *bus;
    char fallback[32];
    snprintf(fallback, sizeof(fallback), "/tmp/lanebus-%u", geteuid());
    enter_namespaces(0);
    assert_system(mount(f->scratch, "/tmp", NULL, MS_BIND, NULL));
    assert_system(unsetenv("LANEBUS_DIR"));
    assert_system(unsetenv("XDG_RUNTIME_DIR"));
    expect_to_find_the_bus();

    assert_system(setenv("XDG_RUNTIME_DIR", "/tmp/runtime", 1));
    assert_error(lanebus_connect(NULL, &bus), -ECONNREFUSED, "/tmp/runtime/lanebus");
    assert_system(setenv("LANEBUS_DIR", fallback, 1));
    expect_to_find_the_bus();
    assert_error(lanebus_connect(BUS_OPTIONS(.directory = "/tmp/chosen"), &bus), -ECONNREFUSED,
                 "/tmp/chosen");
}

static void
an_option_wins_over_lanebus_dir_that_over_the_runtime_folder_and_that_over_tmp(void **state)
{
    struct fixture *f = *state;
    require_namespaces(0);
    snprintf(f->directory, sizeof(f->directory), "%s/lanebus-%u", f->scratch, geteuid());
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_int_equal(child_wait(child_fork(look_in_each_place, f)), 0);
}

static void refuse_the_folder(void *fixture)
{
    const struct fixture *f = fixture;
    struct lanebus *bus;
    assert_system(unsetenv("LANEBUS_DIR"));
    assert_system(setenv("XDG_RUNTIME_DIR", f->scratch, 1));
    assert_error(lanebus_connect(NULL, &bus), -EPERM, f->directory, ID(ALICE));
    assert_contains(program_run(ARGV("bin/lanebusd"), NULL)->err.text, f->directory, ID(ALICE));
}

static void a_folder_that_nobody_named_is_refused_if_it_is_another_users(void **state)
{
    struct fixture *f = *state;
    require_root();
    snprintf(f->directory, sizeof(f->directory), "%s/lanebus", f->scratch);
    fixture_start_daemon(f);
    assert_system(chown(f->directory, ALICE, ALICE));
    assert_int_equal(child_wait(child_fork(refuse_the_folder, f)), 0);
    assert_system(chown(f->directory, 0, 0));
}

static void expect_a_journal_in(struct fixture *f, const char *pattern)
{
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, PERSISTENT()));
    assert_int_equal(count_files(f->scratch, pattern), 1);
    fixture_power_off(f);
}

static void state_goes_to_lanebus_state_dir_else_the_xdg_folder_else_under_the_home(void **state)
{
    struct fixture *f = *state;
    fixture_set_daemon_variable(f, "HOME", f->scratch);
    fixture_set_daemon_variable(f, "XDG_STATE_HOME", f->scratch);
    expect_a_journal_in(f, "state/*.journal");
    fixture_set_daemon_variable(f, "LANEBUS_STATE_DIR", "");
    expect_a_journal_in(f, "lanebus/*/*.journal");
    fixture_set_daemon_variable(f, "XDG_STATE_HOME", "");
    expect_a_journal_in(f, ".local/state/lanebus/*/*.journal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BARE_TEST(an_option_wins_over_lanebus_dir_that_over_the_runtime_folder_and_that_over_tmp),
        BARE_TEST(a_folder_that_nobody_named_is_refused_if_it_is_another_users),
        BARE_TEST(state_goes_to_lanebus_state_dir_else_the_xdg_folder_else_under_the_home),
    };
    return run_on_default_loop(tests);
}

/* Finding the daemon, and what clients see as it starts, stalls and ends. */
#include "tests/support/client.h"
#include "tests/support/fixture.h"
#include "tests/support/task.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool host_allows_io_uring(void)
{
    long fd = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){ 0 });
    return fd >= 0 && close((int)fd) == 0;
}

static void the_start_line_names_the_loop_in_use(void **state)
{
    struct fixture *f = *state;
    struct child *daemon = f->daemon;
    fixture_stop_daemon(f);
    assert_contains(daemon->err.text, !f->io && host_allows_io_uring() ? "io_uring" : "epoll");
    assert_string_equal(daemon->out.text, "");
}

static void a_connect_without_a_daemon_fails_and_names_the_folder(void **state)
{
    struct fixture *f = *state;
    struct lanebus *bus;
    char absent[FIXTURE_PATH_SIZE];
    snprintf(absent, sizeof(absent), "%s/absent", f->scratch);
    assert_error(lanebus_connect(NULL, &bus), -ECONNREFUSED, f->directory, "lanebusd");
    assert_null(bus);
    assert_error(lanebus_connect(BUS_OPTIONS(.directory = absent), &bus), -ECONNREFUSED, absent);

    int64_t deadline = lanebus_now() + 20 * MILLISECOND;
    assert_result(lanebus_connect(BUS_OPTIONS(.wait_ns = 20 * MILLISECOND), &bus), -ECONNREFUSED);
    assert_true(lanebus_now() >= deadline);
}

static void a_waiting_connect_succeeds_once_the_daemon_starts(void **state)
{
    struct fixture *f = *state;
    assert_system(rmdir(f->directory));
    struct task *client = task_start_blocked(connect_when_a_daemon_runs, &f->bus);
    f->daemon = fixture_launch_daemon(f);
    assert_ok(task_finish(client));
    assert_traffic_flows(open_ends(f->bus, NULL));
}

static void the_runtime_folder_holds_the_bus_when_none_is_named(void **state)
{
    struct fixture *f = *state;
    struct stat folder;
    snprintf(f->directory, sizeof(f->directory), "%s/lanebus", f->scratch);
    assert_system(unsetenv("LANEBUS_DIR"));
    assert_system(setenv("XDG_RUNTIME_DIR", f->scratch, 1));
    f->daemon = program_start(ARGV("bin/lanebusd"), NULL);
    assert_ok(lanebus_connect(BUS_OPTIONS(.wait_ns = PATIENCE), &f->bus));
    assert_system(stat(f->directory, &folder));
    assert_int_equal(folder.st_mode & 0777, 0700);
}

static void a_runtime_folder_that_others_can_enter_is_refused(void **state)
{
    struct fixture *f = *state;
    struct lanebus *bus;
    the_runtime_folder_holds_the_bus_when_none_is_named(state);
    assert_system(chmod(f->directory, 0755));
    assert_error(lanebus_connect(NULL, &bus), -EPERM, f->directory, "755");
    fixture_stop_daemon(f);
    struct child *daemon = program_run(ARGV("bin/lanebusd"), NULL);
    assert_int_equal(daemon->status, 1);
    assert_contains(daemon->err.text, f->directory, "755");
}

static void a_second_daemon_leaves_the_bus_to_the_first(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct child *second = fixture_launch_daemon(f);
    assert_in_range(child_wait(second), 1, 125);
    assert_contains(second->err.text, f->directory, "another daemon");

    struct lanebus *newcomer = connect_bus();
    assert_traffic_flows((struct ends){ open_producer(newcomer, CHANNEL), ends.in });
    lanebus_close(&newcomer);
}

static void a_daemon_stopped_by_a_client_makes_way_for_the_next_at_once(void **state)
{
    struct fixture *f = *state;
    struct child *first = f->daemon;
    assert_ok(lanebus_channel_create(f->bus, CHANNEL, NULL));
    assert_ok(lanebus_stop_daemon(f->bus));
    lanebus_close(&f->bus);
    assert_result(lanebus_connect(NULL, &f->bus), -ECONNREFUSED);
    fixture_start_daemon(f);
    assert_int_equal(child_wait(first), 0);
}

static void a_paused_daemon_stalls_opens_but_not_traffic(void **state)
{
    struct fixture *f = *state;
    const struct lanebus_options *hasty_options = BUS_OPTIONS(.timeout_ns = 50 * MILLISECOND);
    struct lanebus *hasty, *refused;
    struct lanebus_consumer *in;
    struct ends ends = open_ends(f->bus, NULL);
    wait_until(lanebus_connect(hasty_options, &hasty) == 0);

    child_pause(f->daemon);
    assert_traffic_flows(ends);
    assert_error(lanebus_consumer_open(hasty, CHANNEL, NULL, &in), -ETIMEDOUT, "answer");
    assert_error(lanebus_connect(hasty_options, &refused), -ETIMEDOUT, "answer");
    child_signal(f->daemon, SIGCONT);

    /* The late answer is not taken for that of the next call, and leaves no consumer behind. */
    int result;
    wait_until((result = lanebus_channel_delete(hasty, "absent")) != -ETIMEDOUT);
    assert_result(result, -ENOENT);
    wait_until(stat_of(f->bus, CHANNEL).consumers == 1);
    lanebus_close(&hasty);
}

static void traffic_outlives_a_killed_daemon_and_another_can_start(void **state)
{
    struct fixture *f = *state;
    struct lanebus *old = connect_bus();
    struct ends ends = open_ends(old, NULL);
    child_kill(f->daemon);
    assert_traffic_flows(ends);
    lanebus_close(&old);
    lanebus_close(&f->bus);

    fixture_start_daemon(f);
    assert_traffic_flows(open_ends(f->bus, NULL));
}

static void a_client_that_comes_back_loses_only_the_ends_that_it_closed_unheard(void **state)
{
    struct fixture *f = *state;
    struct ends ends = open_ends(f->bus, NULL);
    struct lanebus_consumer *closed = open_consumer(f->bus, "closed");
    fixture_kill_daemon(f);
    fixture_start_daemon(f);
    lanebus_consumer_close(&closed); /* on the dead daemon's socket */
    wait_until(!channel_exists(f->bus, "closed"));
    assert_traffic_flows(ends);

    lanebus_close(&f->bus);
    f->bus = connect_bus();
    wait_until(stat_of(f->bus, CHANNEL).producers + stat_of(f->bus, CHANNEL).consumers == 0);
}

/* Ids follow the date, and stay above the names of journals. So a journal with a high name that
 * comes and goes has the effect of a date that is set back. */
static void channels_whose_ids_lie_ahead_of_the_date_survive_a_restart(void **state)
{
    struct fixture *f = *state;
    char journal[2 * FIXTURE_PATH_SIZE];
    snprintf(journal, sizeof journal, "%s/100000000000000.journal", f->state);
    assert_int_equal(mkdir(f->state, 0700), 0);
    assert_int_equal(mknod(journal, S_IFREG | 0600, 0), 0);
    fixture_start_daemon(f);
    assert_ok(lanebus_channel_create(f->bus, "first", NULL));
    assert_ok(lanebus_channel_create(f->bus, "second", NULL));
    fixture_stop_daemon(f);

    assert_int_equal(unlink(journal), 0);
    fixture_start_daemon(f);
    assert_true(channel_exists(f->bus, "first"));
    assert_true(channel_exists(f->bus, "second"));
    assert_int_equal(fixture_ledgers(f), 2);
}

static void a_wrong_option_is_misuse(void **state)
{
    struct fixture *f = *state;
    f->io = "kqueue";
    struct child *daemon = fixture_launch_daemon(f);
    assert_int_equal(child_wait(daemon), 2);
    assert_contains(daemon->err.text, "kqueue", "epoll");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(the_start_line_names_the_loop_in_use),
        BARE_TEST(a_connect_without_a_daemon_fails_and_names_the_folder),
        BARE_TEST(a_waiting_connect_succeeds_once_the_daemon_starts),
        BARE_TEST(the_runtime_folder_holds_the_bus_when_none_is_named),
        BARE_TEST(a_runtime_folder_that_others_can_enter_is_refused),
        BUS_TEST(a_second_daemon_leaves_the_bus_to_the_first),
        BUS_TEST(a_daemon_stopped_by_a_client_makes_way_for_the_next_at_once),
        BUS_TEST(a_paused_daemon_stalls_opens_but_not_traffic),
        BUS_TEST(traffic_outlives_a_killed_daemon_and_another_can_start),
        BUS_TEST(a_client_that_comes_back_loses_only_the_ends_that_it_closed_unheard),
        BARE_TEST(channels_whose_ids_lie_ahead_of_the_date_survive_a_restart),
        BARE_TEST(a_wrong_option_is_misuse),
    };
    return run_on_both_loops(tests);
}

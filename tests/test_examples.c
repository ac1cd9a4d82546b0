/* The example programs, and the demo. */
#include "tests/support/allocations.h"
#include "tests/support/sandbox.h"
#include "tests/test_cli.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The real-time example's own code, so that its loop alone can be put under guard. */
int realtime_main(int argc, char **argv);
#define main realtime_main
#include "examples/realtime_loop.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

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

static void the_worker_pool_does_every_job_once_though_a_worker_dies(void **state)
{
    const char *output = ENDS(program_start(ARGV("examples/worker_pool"), NULL), 0)->out.text;
    for (int job = 1; job <= 12; job++) {
        char line[32];
        snprintf(line, sizeof line, "job %d, delivery %d\n", job, job == 7 ? 2 : 1);
        assert_contains(output, line);
        assert_null(strstr(strstr(output, line) + 1, line));
    }
    assert_contains(output, "all 12 jobs are done\n");
    assert_false(channel_exists(bus_of(state), "example.jobs"));
}

static void the_epoll_loop_sleeps_while_its_target_is_full_and_loses_nothing(void **state)
{
    struct lanebus *bus = bus_of(state);
    struct ends target = open_ends(bus, SETTINGS(.max_messages = 2));
    struct child *relay = program_start(ARGV("examples/epoll_loop", "source", CHANNEL), NULL);
    struct lanebus_producer *source = open_producer(bus, "source");
    assert_ok(lanebus_producer_wait_consumers(source, 1, PATIENCE));

    for (uint64_t i = 0; i < 200; i++)
        assert_ok(send_payload(source, 64, i));
    wait_until(stat_of(bus, CHANNEL).messages == 2 && is_asleep(relay->pid));
    for (uint64_t i = 0; i < 200; i++)
        expect_payload(target.in, 64, i);

    wait_until(is_asleep(relay->pid));
    send_words(source, "urgent9");
    assert_int_equal(expect_text(target.in, "urgent9").priority, 9);
    child_signal(relay, SIGTERM);
    ENDS(relay, 0);
}

static void the_realtime_loop_makes_no_page_fault_within_8_mib_of_locked_memory(void **state)
{
    prctl(PR_CAPBSET_DROP, CAP_IPC_LOCK, 0, 0, 0); /* or under root the limit would not bind */
    struct rlimit original;
    assert_system(getrlimit(RLIMIT_MEMLOCK, &original));
    struct rlimit usual = { MIN(original.rlim_cur, (rlim_t)(8 * MIB)), original.rlim_max };
    assert_system(setrlimit(RLIMIT_MEMLOCK, &usual));
    assert_ok(lanebus_channel_create(bus_of(state), POSITIONS, &realtime));
    open_consumer(bus_of(state), POSITIONS); /* or the sends would store nothing */
    struct child *loop = program_start(ARGV("examples/realtime_loop", "300"), NULL);
    assert_system(setrlimit(RLIMIT_MEMLOCK, &original));

    assert_contains(ENDS(loop, 0)->out.text, "300 ticks");
    assert_int_equal(stat_of(bus_of(state), POSITIONS).sent, 301);
    if (!SANITIZED) /* a sanitizer's own shadow memory faults */
        assert_contains(loop->out.text, ", 0 page faults");
}

/* From here on, any system call but those of the clock and of exiting kills the process. */
static void allow_only_the_clock(void)
{
    static const int allowed[] = { SYS_clock_nanosleep, SYS_clock_gettime, SYS_exit_group };
    filter_system_calls(allowed, COUNT_OF(allowed), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
}

static void run_loop_under_guard(void *unused)
{
    (void)unused;
    allocations = 0;
    struct controller controller = controller_open(connect_bus());
    assert_true(allocations > 0); /* the count sees the library */
    raise(SIGSTOP);

    allow_only_the_clock();
    allocations = 0;
    controller_run(&controller, 200);
    syscall(SYS_exit_group, allocations > 0);
}

static void the_realtime_loop_needs_no_allocation_system_call_or_daemon(void **state)
{
    struct fixture *fixture = *state;
    struct child *loop = run_until_stopped(run_loop_under_guard, NULL);
    struct lanebus_consumer *latest =
        open_consumer_with(fixture->bus, POSITIONS, CONSUMER_OPTIONS(.depth = 1));
    assert_ok(
        lanebus_send(open_producer(fixture->bus, SETPOINTS), &(double){ 100 }, sizeof(double)));
    child_pause(fixture->daemon);
    child_signal(loop, SIGCONT);
    assert_int_equal(child_wait(loop), 0);

    struct lanebus_message position;
    assert_ok(lanebus_receive(latest, &position, 0));
    assert_float_equal(*(const double *)position.data, 100, 0.01);
    child_signal(fixture->daemon, SIGCONT);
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
        BUS_TEST(the_worker_pool_does_every_job_once_though_a_worker_dies),
        BUS_TEST(the_epoll_loop_sleeps_while_its_target_is_full_and_loses_nothing),
        BUS_TEST(the_realtime_loop_makes_no_page_fault_within_8_mib_of_locked_memory),
        BUS_TEST(the_realtime_loop_needs_no_allocation_system_call_or_daemon),
        BARE_TEST(the_demo_passes_its_checks_and_removes_its_folder),
    };
    return run_on_default_loop(tests);
}

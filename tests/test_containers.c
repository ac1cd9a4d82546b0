/* Clients and daemons in namespaces of their own, and under a container's filter of
 * system calls. */
#include "tests/support/sandbox.h"
#include "tests/support/task.h"
#include "tests/support/traffic.h"
#include "tests/support/work.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMESPACES (CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC)

/* Several times the run after which a producer leaves its fence out, if it may. */
enum { LONG_RUN = 20000 };

static void deny_io_uring_and_membarrier(void)
{
    static const int calls[] = { SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register,
                                 SYS_membarrier };
    filter_system_calls(calls, COUNT_OF(calls), SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
    assert_true(syscall(SYS_membarrier, 0, 0, 0) < 0 && errno == EPERM);
}

/* In shared memory. */
struct container {
    void (*program)(struct container *container);
    const char *label;
    struct child *runtime; /* the parent of its PID 1 */
    _Atomic pid_t pid;     /* of that, as the test sees it */
    atomic_bool is_ready;
};

static void run_as_pid_1(void *argument)
{
    struct container *container = argument;
    enter_namespaces(NAMESPACES);
    deny_io_uring_and_membarrier();
    pid_t pid = fork();
    assert_system(pid);
    if (pid == 0) {
        assert_system(prctl(PR_SET_PDEATHSIG, SIGKILL));
        assert_int_equal(getpid(), 1);
        container->program(container);
    }
    int status;
    container->pid = pid;
    assert_system(waitpid(pid, &status, 0));
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static struct container *container_start(void (*program)(struct container *), const char *label)
{
    require_namespaces(NAMESPACES);
    struct container *container = shared_memory(sizeof(*container));
    container->program = program;
    container->label = label;
    container->runtime = child_fork(run_as_pid_1, container);
    wait_until(container->pid && container->is_ready);
    return container;
}

static void container_kill(struct container *container)
{
    assert_system(kill(container->pid, SIGKILL));
    assert_int_equal(child_wait(container->runtime), 0);
}

/* It has the bus folder at another path, which hides /dev/shm. It answers the channel "ping". */
static void hold_a_job_and_echo(struct container *container)
{
    assert_system(mount(getenv("LANEBUS_DIR"), "/dev/shm", NULL, MS_BIND, NULL));
    assert_system(setenv("LANEBUS_DIR", "/dev/shm", 1));

    struct lanebus *bus = connect_bus();
    struct lanebus_consumer *worker = open_consumer_with(
        bus, CHANNEL, CONSUMER_OPTIONS(.label = container->label, .manual_ack = 1));
    struct lanebus_consumer *ping = open_consumer(bus, "ping");
    struct lanebus_producer *echo = open_producer(bus, "echo");
    int fd = lanebus_consumer_fd(ping);
    expect_delivery(worker, container->label, 1);
    container->is_ready = true;
    for (struct lanebus_message message; becomes_readable(fd, 2 * PATIENCE);)
        while (lanebus_receive(ping, &message, 0) == 0)
            send_words(echo, container->label);
    fail_with("nobody ended the container");
}

static void kill_one_of_two(struct fixture *f, bool between_daemons)
{
    send_words(work_create(f->bus, NULL), "victim survivor");
    struct container *victim = container_start(hold_a_job_and_echo, "victim");
    struct container *survivor = container_start(hold_a_job_and_echo, "survivor");
    assert_int_equal(consumer_labelled(f->bus, "victim").pid, victim->pid);
    if (between_daemons)
        fixture_kill_daemon(f);
    container_kill(victim);
    if (between_daemons)
        fixture_start_daemon(f);

    struct lanebus_consumer *heir = open_worker(f->bus), *echo = open_consumer(f->bus, "echo");
    finish_job(heir, "victim", 2);
    wait_until(stat_of(f->bus, "ping").consumers == 1 && stat_of(f->bus, "echo").producers == 1);
    expect_nothing(heir);
    assert_int_equal(consumer_labelled(f->bus, "survivor").held, 1);
    assert_int_equal(consumer_labelled(f->bus, "survivor").pid, survivor->pid);

    int fd = lanebus_consumer_fd(echo);
    send_words(open_producer(f->bus, "ping"), "anyone");
    assert_true(becomes_readable(fd, PATIENCE));
    expect_words(echo, "survivor");
    container_kill(survivor);
    finish_job(heir, "survivor", 2);
}

static void of_two_clients_that_are_pid_1_only_the_killed_one_is_cleaned_up(void **state)
{
    kill_one_of_two(*state, false);
}

static void a_new_daemon_tells_the_dead_pid_1_from_the_living(void **state)
{
    kill_one_of_two(*state, true);
}

static void be_the_daemon(struct container *container)
{
    container->is_ready = true;
    fail_with("cannot run the daemon: %d", execl(built_file("bin/lanebusd"), "lanebusd", NULL));
}

static void pause_with_a_job(void *unused)
{
    (void)unused;
    expect_delivery(open_worker(connect_bus()), "job", 1);
    raise(SIGSTOP);
}

static void a_daemon_that_sees_no_pids_still_knows_who_has_died(void **state)
{
    struct fixture *f = *state;
    struct container *daemon = container_start(be_the_daemon, NULL);
    assert_ok(lanebus_connect(BUS_OPTIONS(.wait_ns = PATIENCE), &f->bus));
    send_words(work_create(f->bus, NULL), "kept job");
    struct lanebus_consumer *survivor = open_worker(f->bus);
    struct lanebus_message kept = expect_delivery(survivor, "kept", 1);
    assert_int_equal(kept.sender_pid, 0);
    child_kill(run_until_stopped(pause_with_a_job, NULL));
    finish_job(survivor, "job", 2);
    assert_ok(lanebus_ack(survivor, &kept));
    container_kill(daemon);
}

static void pass_a_long_run(struct ends ends)
{
    for (uint64_t key = 0; key < LONG_RUN; key++) {
        assert_ok(send_payload(ends.out, 8, key));
        expect_payload(ends.in, 8, key);
    }
}

static void use_waking_and_the_journal(struct fixture *f)
{
    struct ends ends = open_ends(f->bus, NULL);
    pass_a_long_run(ends);
    assert_traffic_flows(ends);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));

    struct traffic *traffic = traffic_create(f->bus, SETTINGS(.max_messages = 64), 64 * KIB, 1);
    assert_int_equal(traffic_run(traffic, 3000), 0);
    assert_ok(lanebus_channel_delete(f->bus, CHANNEL));

    assert_ok(send_payload(work_create(f->bus, PERSISTENT()), 4 * MIB, 1));
    struct child *first = f->daemon;
    fixture_reboot(f);
    assert_contains(first->err.text, "epoll");
    expect_payload(open_worker(f->bus), 4 * MIB, 1);
}

static void everything_works_without_io_uring_and_membarrier(void **state)
{
    fixture_run_confined(*state, deny_io_uring_and_membarrier, use_waking_and_the_journal);
}

static void insist_on_io_uring(struct fixture *f)
{
    fixture_stop_daemon(f);
    f->io = "uring";
    struct child *daemon = fixture_launch_daemon(f);
    assert_int_equal(child_wait(daemon), 1);
    assert_contains(daemon->err.text, "io_uring", "not permitted");
}

static void a_daemon_that_must_use_a_denied_io_uring_says_so(void **state)
{
    fixture_run_confined(*state, deny_io_uring_and_membarrier, insist_on_io_uring);
}

static void wake_once_though_denied(void *is_denied_from_the_start)
{
    if (is_denied_from_the_start)
        deny_io_uring_and_membarrier();
    struct lanebus_consumer *in =
        open_consumer_with(connect_bus(), CHANNEL, CONSUMER_OPTIONS(.spin = LANEBUS_SPIN_NEVER));
    deny_io_uring_and_membarrier();
    raise(SIGSTOP);
    assert_ok(receive_forever(in));
}

static void a_denied_consumer_is_woken_by_a_producer_that_had_left_its_fence_out(void **state)
{
    struct fixture *f = *state;
    for (int from_the_start = 0; from_the_start <= 1; from_the_start++) {
        struct ends ends = open_ends(f->bus, NULL);
        pass_a_long_run(ends);
        struct child *sleeper =
            run_until_stopped(wake_once_though_denied, from_the_start ? f : NULL);
        child_signal(sleeper, SIGCONT);
        wait_until(is_asleep(sleeper->pid));
        send_words(ends.out, "wake");
        assert_int_equal(child_wait(sleeper), 0);
        assert_ok(lanebus_channel_delete(f->bus, CHANNEL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(of_two_clients_that_are_pid_1_only_the_killed_one_is_cleaned_up),
        BUS_TEST(a_new_daemon_tells_the_dead_pid_1_from_the_living),
        BARE_TEST(a_daemon_that_sees_no_pids_still_knows_who_has_died),
        BARE_TEST(everything_works_without_io_uring_and_membarrier),
        BARE_TEST(a_daemon_that_must_use_a_denied_io_uring_says_so),
        BUS_TEST(a_denied_consumer_is_woken_by_a_producer_that_had_left_its_fence_out),
    };
    return run_on_default_loop(tests);
}

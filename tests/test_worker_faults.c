/* Workers that die at a chosen moment. */
#include "tests/support/task.h"
#include "tests/support/work.h"

#include <signal.h>
#include <stdatomic.h>

static void sleep_for_a_job(void *argument)
{
    atomic_bool *opened = argument;
    struct lanebus_consumer *worker = open_worker(connect_bus());
    *opened = true;
    finish_job(worker, "job", 1);
}

static struct child *start_sleeper(void)
{
    atomic_bool *opened = shared_memory(sizeof(*opened));
    struct child *sleeper = child_fork(sleep_for_a_job, opened);
    wait_until(*opened && is_asleep(sleeper->pid));
    return sleeper;
}

static void when_one_of_two_sleeping_workers_is_killed_the_other_gets_the_job(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    for (int victim = 0; victim < 2; victim++) {
        struct child *sleepers[2];
        for (int i = 0; i < 2; i++)
            sleepers[i] = start_sleeper();
        child_kill(sleepers[victim]);
        send_words(out, "job");
        assert_int_equal(child_wait(sleepers[!victim]), 0);
    }
}

static void a_stopped_sleeper_does_not_swallow_the_wake_up(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    struct child *stopped = start_sleeper(), *other = start_sleeper();
    child_pause(stopped);
    send_words(out, "job");
    assert_int_equal(child_wait(other), 0);
    child_kill(stopped);
}

static void take_three_acknowledge_two_and_die(void *unused)
{
    (void)unused;
    struct lanebus_consumer *worker = open_worker(connect_bus());
    struct lanebus_message jobs[3];
    for (uint64_t key = 0; key < COUNT_OF(jobs); key++)
        jobs[key] = expect_payload(worker, 64, key);
    assert_ok(lanebus_ack(worker, &jobs[0]));
    assert_ok(lanebus_ack(worker, &jobs[2]));
    raise(SIGKILL);
}

static void the_successor_of_a_dead_worker_gets_exactly_what_was_not_acknowledged(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    for (uint64_t key = 0; key < 100; key++)
        assert_ok(send_payload(out, 64, key));
    assert_int_equal(child_wait(child_fork(take_three_acknowledge_two_and_die, NULL)),
                     KILLED_BY(SIGKILL));
    wait_until(work_stat(f->bus).backlog == 98);

    struct lanebus_consumer *successor = open_automatic_worker(f->bus);
    assert_int_equal(expect_payload(successor, 64, 1).deliveries, 2);
    for (uint64_t key = 3; key < 100; key++)
        assert_int_equal(expect_payload(successor, 64, key).deliveries, 1);
    expect_nothing(successor);
}

static void take_the_poison_and_stop(void *number)
{
    expect_delivery(open_automatic_worker(connect_bus()), "poison", *(uint32_t *)number);
    raise(SIGSTOP);
}

static void the_death_of_a_worker_wakes_another_for_its_job(void **state)
{
    struct fixture *f = *state;
    send_words(work_create(f->bus, NULL), "poison");
    struct child *holder = run_until_stopped(take_the_poison_and_stop, &(uint32_t){ 1 });
    struct task *sleeper = task_start_blocked(receive_forever, open_worker(f->bus));
    child_kill(holder);
    assert_ok(task_finish(sleeper));
}

static void a_job_that_kills_every_worker_ends_up_parked(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, NULL);
    send_words(out, "poison");
    for (uint32_t number = 1; number <= 5; number++)
        child_kill(run_until_stopped(take_the_poison_and_stop, &number));
    wait_until(work_stat(f->bus).parked == 1);
    send_words(out, "healthy");
    expect_words(open_automatic_worker(f->bus), "healthy");
    expect_counts(f->bus, .parked = 1);
}

static void workers_go_on_while_the_daemon_is_stopped(void **state)
{
    struct fixture *f = *state;
    struct lanebus_producer *out = work_create(f->bus, SETTINGS(.max_messages = 2));
    struct lanebus_consumer *first = open_worker(f->bus), *second = open_worker(f->bus);
    child_pause(f->daemon);
    for (int i = 0; i < 5000; i++) {
        send_words(out, "job");
        refuse_job(first, "job", 1);
        finish_job(second, "job", 2);
    }
    child_signal(f->daemon, SIGCONT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(when_one_of_two_sleeping_workers_is_killed_the_other_gets_the_job),
        BUS_TEST(a_stopped_sleeper_does_not_swallow_the_wake_up),
        BUS_TEST(the_successor_of_a_dead_worker_gets_exactly_what_was_not_acknowledged),
        BUS_TEST(the_death_of_a_worker_wakes_another_for_its_job),
        BUS_TEST(a_job_that_kills_every_worker_ends_up_parked),
        BUS_TEST(workers_go_on_while_the_daemon_is_stopped),
    };
    return run_on_both_forms(tests);
}

#include "tests/support/task.h"

#include "tests/support/child.h"
#include "tests/support/client.h"
#include "tests/support/wait.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct task {
    int (*call)(void *argument);
    void *argument;
    pthread_t thread;
    _Atomic pid_t id;
    atomic_bool returned;
    int result;
};

static void *task_main(void *argument)
{
    struct task *task = argument;
    task->id = gettid();
    task->result = task->call(task->argument);
    task->returned = true;
    return NULL;
}

struct task *task_start(int (*call)(void *argument), void *argument)
{
    struct task *task = malloc(sizeof(*task));
    assert_non_null(task);
    *task = (struct task){ .call = call, .argument = argument };
    assert_int_equal(pthread_create(&task->thread, NULL, task_main, task), 0);
    return task;
}

struct task *task_start_blocked(int (*call)(void *argument), void *argument)
{
    struct task *task = task_start(call, argument);
    wait_until(task->returned || (task->id && is_asleep(task->id)));
    check(!task->returned, "the call returned %d instead of blocking", task->result);
    return task;
}

void task_signal(struct task *task, int signal)
{
    assert_int_equal(pthread_kill(task->thread, signal), 0);
}

int task_finish(struct task *task)
{
    wait_until(task->returned);
    assert_int_equal(pthread_join(task->thread, NULL), 0);
    int result = task->result;
    free(task);
    return result;
}

int receive_forever(void *consumer)
{
    return lanebus_receive(consumer, &(struct lanebus_message){ 0 }, LANEBUS_FOREVER);
}

int receive_from_set_forever(void *set)
{
    return lanebus_set_receive(set, &(struct lanebus_message){ 0 }, NULL, LANEBUS_FOREVER);
}

int send_forever(void *producer)
{
    int result = lanebus_producer_set_timeout(producer, LANEBUS_FOREVER);
    return result < 0 ? result : send_text(producer, "late", NULL);
}

int connect_when_a_daemon_runs(void *bus)
{
    return lanebus_connect(BUS_OPTIONS(.wait_ns = LANEBUS_FOREVER), bus);
}

int commit_transaction(void *producer)
{
    assert_ok(lanebus_producer_set_timeout(producer, LANEBUS_FOREVER));
    return lanebus_transaction_commit(producer);
}

int wait_for_two_consumers(void *producer)
{
    return lanebus_producer_wait_consumers(producer, 2, LANEBUS_FOREVER);
}

void assert_traffic_flows(struct ends ends)
{
    struct task *sleeper = task_start_blocked(receive_forever, ends.in);
    send_words(ends.out, "wake");
    assert_ok(task_finish(sleeper));
    for (uint64_t key = 0; key < 100; key++)
        assert_ok(send_payload(ends.out, key * 1000, key));
    for (uint64_t key = 0; key < 100; key++)
        expect_payload(ends.in, key * 1000, key);
}

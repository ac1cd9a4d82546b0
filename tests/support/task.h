/* A call that blocks, made on a thread of its own so that the test can then release it. */
#ifndef TESTS_SUPPORT_TASK_H
#define TESTS_SUPPORT_TASK_H

#include "tests/support/client.h"

struct task;

struct task *task_start(int (*call)(void *argument), void *argument);

/* Also waits until the thread sleeps in the kernel, and fails if the call returns instead. */
struct task *task_start_blocked(int (*call)(void *argument), void *argument);

void task_signal(struct task *task, int signal);

/* Waits for the call to return, frees the task and gives the call's result. */
int task_finish(struct task *task);

/* Calls to use as tasks. Each waits for ever. */
int receive_forever(void *consumer);
int receive_from_set_forever(void *set);
int send_forever(void *producer);          /* sends "late" */
int connect_when_a_daemon_runs(void *bus); /* a struct lanebus ** */
int commit_transaction(void *producer);
int wait_for_two_consumers(void *producer);

/* A message wakes a sleeper, and then a hundred of many sizes arrive whole. */
void assert_traffic_flows(struct ends ends);

#endif

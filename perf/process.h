/* perf/process.h: starts and ends child processes, none of which outlives the benchmark. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Between these two, a request to terminate only makes waits fail. It takes effect in the second,
 * so that whatever was started can be cleaned up first. Waits for children belong between them. */
void process_defer_termination(void);
void process_allow_termination(void);
bool process_termination_requested(void);

/* As fork(). The child gets `death_signal` if its parent dies. */
pid_t process_fork(int death_signal);

/* Waits until all have exited with status 0. If one fails or the deadline passes, kills the others
 * and returns false. Reaps them all either way. */
bool process_wait_all(pid_t *pids, size_t count, int64_t deadline);

/* Asks a child to end, kills it if it takes too long, and reaps it. Returns whether it obeyed. */
bool process_stop(pid_t pid);

/* Kills a child of the driver from a player, and waits for its end. The driver reaps it. */
void process_crash(pid_t pid);

/* Does not reap it. */
bool process_has_ended(pid_t pid);

/* perf/inspect.h: asks the kernel about another process. Ends this one if it gets no answer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether its main thread is blocked. */
bool inspect_is_asleep(pid_t pid);

/* Of all its threads, in ns, by the scheduler's own count and not by sampled ticks. */
int64_t inspect_cpu_time(pid_t pid);

/* In bytes: its RSS, and the part of that which no file backs. */
int64_t inspect_resident_memory(pid_t pid);
int64_t inspect_private_memory(pid_t pid);

/* The daemon's threads, which have small stacks and take no signal that is sent to the process. */
#pragma once

#include <pthread.h>

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* For a thread that has been told to stop. It sleeps on a word that clients can write, so one
 * wake-up may not reach it. */
void thread_join(pthread_t thread, void (*rouse)(void *), void *argument);

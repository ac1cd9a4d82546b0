/* Starts a thread of the daemon's, with a small stack and with every signal blocked. */
#pragma once

#include <pthread.h>

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#include "daemon/thread.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/guard.h"
#include "daemon/log.h"

#define STACK_SIZE (256 << 10)

struct errand {
    void *(*run)(void *);
    void *argument;
    const struct lanebusd_options *log_host;
};

static void *begin(void *allocated)
{
    struct errand errand = *(struct errand *)allocated;
    free(allocated);
    log_host = errand.log_host;
    return errand.run(errand.argument);
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    struct errand *errand = malloc(sizeof *errand);
    if (!errand)
        return daemon_out_of_memory();
    *errand = (struct errand){ run, argument, log_host };

    sigset_t all;
    pthread_attr_t attributes;
    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* see guard.h */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setsigmask_np(&attributes, &all);
    int error = pthread_create(thread, &attributes, begin, errand);
    pthread_attr_destroy(&attributes);
    if (error) {
        free(errand);
        return error_set(-error, "the daemon cannot start a thread: %s", strerrordesc_np(error));
    }
    pthread_setname_np(*thread, name);
    return 0;
}

void thread_join(pthread_t thread, void (*rouse)(void *), void *argument)
{
    for (;;) {
        rouse(argument);
        struct timespec until = timespec_from_ns(deadline_after(NS_PER_MS));
        if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &until) != ETIMEDOUT)
            return;
        guard_nudge(thread);
    }
}

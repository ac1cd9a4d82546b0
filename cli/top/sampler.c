#include "cli/top/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Static, since the thread may outlive its caller. */
static struct sample sample;
static int done_fd;

/* A connection that was kept would wait for the next daemon, and not say that this one has gone. */
static void *take_sample(void *unused)
{
    struct lanebus *bus = NULL;
    sample = (struct sample){ 0 };
    if (lanebus_connect(NULL, &bus) < 0 || lanebus_stat(bus, NULL, &sample.stat) < 0)
        snprintf(sample.error, sizeof sample.error, "%s", lanebus_last_error());
    sample.time_ns = lanebus_now();
    lanebus_close(&bus);
    eventfd_write(done_fd, 1);
    return unused;
}

int sampler_start(void)
{
    done_fd = eventfd(0, EFD_CLOEXEC);
    if (done_fd < 0)
        return -1;

    /* Signals are for the thread that has the terminal. */
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, take_sample, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        close(done_fd);
        errno = error;
        return -1;
    }
    pthread_detach(thread);
    return done_fd;
}

struct sample sampler_finish(void)
{
    (void)!TEMP_FAILURE_RETRY(read(done_fd, &(eventfd_t){ 0 }, sizeof(eventfd_t)));
    close(done_fd);
    return sample;
}

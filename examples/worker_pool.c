/* A pool of worker processes on a queue. One dies at its job, and another does that job. */
#include <err.h>
#include <errno.h>
#include <lanebus.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUEUE "example.jobs"
enum { WORKERS = 3, JOBS = 12, FATAL_JOB = 7 };

/* Every open states what it needs, so it does not matter which comes first. */
static const struct lanebus_settings queue = { .size = sizeof queue,
                                               .kind = LANEBUS_QUEUE,
                                               .confirm = 1 };

static void must(int result)
{
    if (result < 0)
        errx(1, "%s", lanebus_last_error());
}

static void work(int worker)
{
    struct lanebus *bus;
    struct lanebus_consumer *jobs;
    struct lanebus_consumer_options options = { .size = sizeof options, .settings = &queue };
    must(lanebus_connect(NULL, &bus));
    must(lanebus_consumer_open(bus, QUEUE, &options, &jobs));

    /* Asking for the next job acknowledges the last one. */
    struct lanebus_message m;
    int r;
    while ((r = lanebus_receive(jobs, &m, LANEBUS_FOREVER)) == 0) {
        int job = *(const int *)m.data;
        if (job == FATAL_JOB && m.deliveries == 1)
            raise(SIGKILL);
        dprintf(STDOUT_FILENO, "worker %d: job %d, delivery %u\n", worker, job, m.deliveries);
    }
    if (r != -EIDRM)
        must(r);
    lanebus_close(&bus);
}

static void hand_out_jobs(void)
{
    struct lanebus *bus;
    struct lanebus_producer *jobs;
    struct lanebus_producer_options options = { .size = sizeof options, .settings = &queue };
    must(lanebus_connect(NULL, &bus));
    must(lanebus_producer_open(bus, QUEUE, &options, &jobs));

    /* Jobs would wait for a late worker, but that worker must not miss the deletion below. */
    must(lanebus_producer_wait_consumers(jobs, WORKERS, LANEBUS_FOREVER));
    for (int job = 1; job <= JOBS; job++)
        must(lanebus_send(jobs, &job, sizeof job));
    must(lanebus_wait_acknowledged(jobs, LANEBUS_FOREVER, NULL, NULL));
    printf("all %d jobs are done\n", JOBS);

    must(lanebus_channel_delete(bus, QUEUE)); /* the workers' receives fail with -EIDRM */
    lanebus_close(&bus);
}

int main(void)
{
    /* Handles do not survive a fork, so each process connects for itself. */
    for (int worker = 1; worker <= WORKERS; worker++) {
        pid_t pid = fork();
        if (pid < 0)
            err(1, "fork");
        if (pid == 0) {
            work(worker);
            return 0;
        }
    }
    hand_out_jobs();
    while (wait(NULL) > 0)
        continue;
}

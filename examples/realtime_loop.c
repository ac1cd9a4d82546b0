/* A 1 kHz control loop that follows the latest setpoint and publishes its position, both doubles.
 * Whatever may fault, allocate or call the daemon happens before the loop. */
#include <err.h>
#include <errno.h>
#include <lanebus.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

#define SETPOINTS "example.setpoint"
#define POSITIONS "example.position"
#define SECOND_NS INT64_C(1000000000)
#define PERIOD_NS (SECOND_NS / 1000)

/* An open locks all the memory that these limits allow. Two such channels and the program fit in
 * the usual RLIMIT_MEMLOCK of 8 MiB. */
static const struct lanebus_settings realtime = {
    .size = sizeof realtime,
    .realtime = 1,
    .when_full = LANEBUS_FULL_OLDEST, /* a slow reader must not stall the loop */
    .max_bytes = 4096,
    .max_messages = 64,
    .max_producers = 1,
    .max_consumers = 2,
};

struct controller {
    struct lanebus_consumer *setpoints;
    struct lanebus_producer *positions;
    double setpoint, position;
};

static void must(int result)
{
    if (result < 0)
        errx(1, "%s", lanebus_last_error());
}

static struct controller controller_open(struct lanebus *bus)
{
    struct controller controller = { 0 };
    struct lanebus_consumer_options latest = { .size = sizeof latest,
                                               .settings = &realtime,
                                               .depth = 1 };
    struct lanebus_producer_options output = { .size = sizeof output, .settings = &realtime };
    must(lanebus_consumer_open(bus, SETPOINTS, &latest, &controller.setpoints));
    must(lanebus_producer_open(bus, POSITIONS, &output, &controller.positions));
    must(lanebus_producer_set_timeout(controller.positions, 0));
    return controller;
}

static void controller_step(struct controller *controller)
{
    struct lanebus_message m;
    int r = lanebus_receive(controller->setpoints, &m, 0);
    if (r == 0 && m.size == sizeof(double))
        controller->setpoint = *(const double *)m.data;
    else if (r != -EAGAIN)
        must(r);

    controller->position += (controller->setpoint - controller->position) / 10;
    must(lanebus_send(controller->positions, &controller->position, sizeof(double)));
}

/* Returns the worst lateness of a tick. Deadlines are absolute, so lateness does not add up. */
static int64_t controller_run(struct controller *controller, long ticks)
{
    int64_t deadline = lanebus_now(), worst = 0;
    for (long tick = 0; tick < ticks; tick++) {
        deadline += PERIOD_NS;
        struct timespec until = { deadline / SECOND_NS, deadline % SECOND_NS };
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        int64_t lateness = lanebus_now() - deadline;
        worst = MAX(worst, lateness);
        controller_step(controller);
    }
    return worst;
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

int main(int argc, char **argv)
{
    long ticks = argc == 2 ? strtol(argv[1], NULL, 10) : 1000;
    if (argc > 2 || ticks <= 0)
        errx(2, "usage: realtime_loop [TICKS]");

    /* For the code and the stack. The channels lock their own memory. */
    if (mlockall(MCL_CURRENT) < 0)
        warn("the program's own pages may fault: mlockall");

    struct lanebus *bus;
    must(lanebus_connect(NULL, &bus));
    struct controller controller = controller_open(bus);
    controller_run(&controller, 1); /* the clock's pages cannot be locked, only touched */

    long faults = page_faults();
    int64_t worst = controller_run(&controller, ticks);
    faults = page_faults() - faults;

    printf("%ld ticks, %ld page faults, at worst %.0f us late, position %.2f\n", ticks, faults,
           (double)worst / 1000, controller.position);
    lanebus_close(&bus);
    return 0;
}

/* A program that runs its own bus on a thread, and uses it. Usage: embedded FOLDER */
#include <err.h>
#include <lanebus.h>
#include <lanebusd.h>
#include <pthread.h>
#include <stdio.h>

static void *run_bus(void *folder)
{
    struct lanebusd_options options = { .size = sizeof options, .directory = folder };
    if (lanebusd_run(&options) < 0)
        errx(1, "%s", lanebusd_last_error());
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 2)
        errx(2, "usage: embedded FOLDER");
    if (pthread_create(&thread, NULL, run_bus, argv[1]) != 0)
        errx(1, "cannot start a thread");

    struct lanebus_options options = { .size = sizeof options,
                                       .directory = argv[1],
                                       .wait_ns = LANEBUS_FOREVER };
    struct lanebus *bus;
    struct lanebus_consumer *in;
    struct lanebus_producer *out;
    struct lanebus_message m;
    if (lanebus_connect(&options, &bus) < 0 ||
        lanebus_consumer_open(bus, "inside", NULL, &in) < 0 ||
        lanebus_producer_open(bus, "inside", NULL, &out) < 0 || lanebus_send(out, "hello", 5) < 0 ||
        lanebus_receive(in, &m, LANEBUS_FOREVER) < 0)
        errx(1, "%s", lanebus_last_error());
    printf("%.*s\n", (int)m.size, (const char *)m.data);

    lanebus_consumer_close(&in);
    lanebus_producer_close(&out);
    if (lanebus_stop_daemon(bus) < 0)
        errx(1, "%s", lanebus_last_error());
    lanebus_close(&bus);
    return pthread_join(thread, NULL);
}

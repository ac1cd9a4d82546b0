#include <err.h>
#include <lanebus.h>

int main(void)
{
    struct lanebus *bus;
    struct lanebus_producer *out;
    if (lanebus_connect(NULL, &bus) < 0 || lanebus_producer_open(bus, "greetings", NULL, &out) < 0)
        errx(1, "%s", lanebus_last_error());

    /* A message goes to the consumers that are there, so wait for one. */
    if (lanebus_producer_wait_consumers(out, 1, LANEBUS_FOREVER) < 0)
        errx(1, "%s", lanebus_last_error());

    struct lanebus_qos urgent = { .priority = 9, .ttl_ms = 60000 };
    if (lanebus_send_with(out, "wake up", 7, &urgent) < 0 || lanebus_send(out, "hello", 5) < 0)
        errx(1, "%s", lanebus_last_error());

    lanebus_close(&bus); /* the messages outlive their sender */
}

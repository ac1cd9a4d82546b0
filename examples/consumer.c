#include <err.h>
#include <lanebus.h>
#include <stdio.h>

int main(void)
{
    struct lanebus *bus;
    struct lanebus_consumer *in;
    if (lanebus_connect(NULL, &bus) < 0 || lanebus_consumer_open(bus, "greetings", NULL, &in) < 0)
        errx(1, "%s", lanebus_last_error());

    for (int i = 0; i < 2; i++) {
        struct lanebus_message m; /* read in place: m.data holds until the next receive */
        if (lanebus_receive(in, &m, LANEBUS_FOREVER) < 0)
            errx(1, "%s", lanebus_last_error());
        printf("priority %d: %.*s\n", m.priority, (int)m.size, (const char *)m.data);
    }
    lanebus_close(&bus);
}

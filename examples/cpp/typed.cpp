/* A typed channel: readings are written in place, and an alarm overtakes them. */
#include <cstdio>
#include <err.h>
#include <lanebus.hpp>

namespace lb = lanebuspp;
using namespace std::chrono_literals;

struct reading {
    int sensor;
    double celsius;
};

int main()
try {
    lb::bus bus;
    auto in = bus.consumer<reading>("example.readings");
    auto out = bus.producer<reading>("example.readings");

    for (int sensor = 1; sensor <= 2; sensor++) {
        auto slot = out.reserve();
        *slot = { .sensor = sensor, .celsius = 20.5 };
        if (slot.commit() != lb::outcome::stored)
            errx(1, "a reading was not stored");
    }
    if (out.send({ .sensor = 3, .celsius = 99 }, { .priority = 9, .ttl = 1min }) !=
        lb::outcome::stored)
        errx(1, "the alarm was not stored");

    while (auto message = in.try_receive())
        std::printf("sensor %d: %.1f\n", message->value().sensor, message->value().celsius);
} catch (const std::exception &error) {
    errx(1, "%s", error.what());
}

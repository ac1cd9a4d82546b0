/* producer CHANNEL COUNT: waits for a consumer, then sends "c++ 0", "c++ 1" and so on. */
#include <lanebus.hpp>

#include "arguments.hpp"

namespace lb = lanebuspp;

int main(int argc, char **argv)
try {
    const unsigned count = count_from(argc, argv);
    lb::producer out = lb::bus().producer(argv[1]);
    out.wait_consumers(1);

    for (unsigned i = 0; i < count; i++) {
        if (out.send("c++ " + std::to_string(i)) != lb::outcome::stored)
            errx(1, "message %u found no consumer, or no room", i);
    }
} catch (const std::exception &error) {
    errx(1, "%s", error.what());
}

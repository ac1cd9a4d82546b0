/* consumer CHANNEL COUNT: prints that many messages, one on each line. */
#include <iostream>
#include <lanebus.hpp>

#include "arguments.hpp"

namespace lb = lanebuspp;

int main(int argc, char **argv)
try {
    const unsigned count = count_from(argc, argv);
    lb::consumer in = lb::bus().consumer(argv[1]);

    for (unsigned i = 0; i < count; i++)
        std::cout << in.receive().string() << std::endl; /* read in place */
} catch (const std::exception &error) {
    errx(1, "%s", error.what());
}

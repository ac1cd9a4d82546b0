/* The command line of the producer and the consumer. */
#ifndef EXAMPLES_CPP_ARGUMENTS_HPP
#define EXAMPLES_CPP_ARGUMENTS_HPP

#include <charconv>
#include <cstring>
#include <err.h>

inline unsigned count_from(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "takes a CHANNEL and a COUNT");
    unsigned count = 0;
    const char *end = argv[2] + std::strlen(argv[2]);
    const auto parsed = std::from_chars(argv[2], end, count);
    if (parsed.ec != std::errc() || parsed.ptr != end)
        errx(2, "COUNT is \"%s\"; it must be a number of messages", argv[2]);
    return count;
}

#endif

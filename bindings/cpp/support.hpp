/* The tests' fixture, and assertions on exceptions. */
#ifndef BINDINGS_CPP_SUPPORT_HPP
#define BINDINGS_CPP_SUPPORT_HPP

#include <lanebus.hpp>

#define _Noreturn [[noreturn]]
extern "C" {
#include "tests/support/fixture.h"
}

namespace lb = lanebuspp;
using namespace std::chrono_literals;

inline constexpr lb::duration patience = std::chrono::nanoseconds(PATIENCE);

template <class Body>
void check_throws(Body body, int code, std::string_view part, const char *file, int line)
{
    try {
        body();
    } catch (const std::system_error &error) {
        if (error.code() != std::errc(code) ||
            std::string_view(error.what()).find(part) == part.npos)
            fail_at(file, line, "the wrong error: %s", error.what());
        return;
    }
    fail_at(file, line, "nothing was thrown");
}

/* The call throws a std::system_error with this errno, whose text contains `part`. */
#define assert_throws(call, code, part)                                                            \
    check_throws([&] { (void)(call); }, code, part, __FILE__, __LINE__)

#define assert_stored(call) assert_true((call) == lb::outcome::stored)

template <class Consumer> std::string_view next_string(Consumer &from)
{
    const auto received = from.receive(patience);
    check(received, "no message came");
    return received->string();
}

#endif

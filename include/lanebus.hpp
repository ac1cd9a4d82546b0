/* lanebus for C++20: a header-only wrapper of lanebus.h, whose comments describe each call.
 * A failure throws std::system_error, and a routine outcome is a value. See docs/cpp.md.
 * The namespace is lanebuspp, since `struct lanebus` has taken the shorter name. */
#ifndef LANEBUS_HPP
#define LANEBUS_HPP

#if __cplusplus < 202002L
#error "lanebus.hpp needs C++20: compile with -std=c++20"
#endif

#include <lanebus/bus.hpp>

#endif

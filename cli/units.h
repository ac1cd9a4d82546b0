/* Rounds sizes and durations for people to read. */
#pragma once

#include <stdint.h>

/* Returned by value, so that several can be arguments of one printf(). */
struct rounded {
    char text[24];
};

struct rounded rounded_size(uint64_t bytes);
struct rounded rounded_duration(int64_t ns);

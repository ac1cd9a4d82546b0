/* A hash so long that two texts with the same one can be taken as equal. */
#pragma once

#include <stdint.h>

struct digest {
    uint64_t high, low;
};

struct digest digest_of(const char *text);

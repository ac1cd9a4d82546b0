/* A hash so long that two texts with the same one can be taken as equal. */
#ifndef CLI_BRIDGE_DIGEST_H
#define CLI_BRIDGE_DIGEST_H

#include <stdint.h>

struct digest {
    uint64_t high, low;
};

struct digest digest_of(const char *text);

#endif

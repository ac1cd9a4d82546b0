#include "cli/bridge/digest.h"

#include <string.h>

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

struct digest digest_of(const char *text)
{
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    return (struct digest){ hash.high64, hash.low64 };
}

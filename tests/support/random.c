#include "tests/support/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

uint64_t test_seed(void)
{
    const char *text = getenv("TEST_SEED");
    uint64_t seed = text ? strtoull(text, NULL, 0) : 1;
    printf("TEST_SEED=%" PRIu64 "\n", seed);
    return seed;
}

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t random_next(uint64_t *state)
{
    uint64_t value = *state += GOLDEN_RATIO;
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return random_next(state) % limit;
}

static uint64_t first_word(size_t size, uint64_t key)
{
    key = random_next(&key) + size;
    return random_next(&key);
}

void payload_fill(void *data, size_t size, uint64_t key)
{
    char *bytes = data;
    uint64_t word = first_word(size, key);
    for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word), word += GOLDEN_RATIO)
        memcpy(bytes, &word, sizeof(word));
    if (size > 0)
        memcpy(bytes, &word, size);
}

bool payload_matches(const void *data, size_t size, uint64_t key)
{
    const char *bytes = data;
    uint64_t word = first_word(size, key), difference = 0, found;
    for (; size >= sizeof(word); size -= sizeof(word), bytes += sizeof(word)) {
        memcpy(&found, bytes, sizeof(found));
        difference |= found ^ word;
        word += GOLDEN_RATIO;
    }
    return difference == 0 && (size == 0 || memcmp(bytes, &word, size) == 0);
}

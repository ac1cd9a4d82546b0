/* Reproducible random numbers, and payloads that show any damage. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* TEST_SEED from the environment, else a fixed number. Prints it. */
uint64_t test_seed(void);

/* Any value is a valid `state`. */
uint64_t random_next(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t limit);

/* Every byte depends on `key`, on `size` and on its own position. */
void payload_fill(void *data, size_t size, uint64_t key);
bool payload_matches(const void *data, size_t size, uint64_t key);

#endif

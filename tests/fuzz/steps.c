#include "tests/fuzz/steps.h"

#define NEW_STEPS_MAX 24

bool step_next(struct unread *input, struct step *step)
{
    const void *bytes = unread_take(input, 1, sizeof *step);
    if (bytes)
        memcpy(step, bytes, sizeof *step);
    return bytes;
}

uint64_t step_number(struct step step, uint64_t old)
{
    uint64_t value = step.value, few = value % 4 + 1, bit = UINT64_C(1) << (value >> 8) % 64;
    return pick(uint64_t, step.how, value, 0, value % 16, value % 4096, -few, bit - few + 1,
                old + few, old - few, old ^ bit, old + bit);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    size_t added = (rand_r(&seed) % NEW_STEPS_MAX + 1) * sizeof(struct step);
    if (rand_r(&seed) % 2 || size + added > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *at = data + rand_r(&seed) % (size / sizeof(struct step) + 1) * sizeof(struct step);
    memmove(at + added, at, data + size - at);
    for (size_t i = 0; i < added; i++)
        at[i] = rand_r(&seed) >> 8;
    return size + added;
}

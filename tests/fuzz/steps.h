/* An input as a list of steps. Linking this adds a mutator that makes up new ones. */
#pragma once

#include "shm/unread.h"
#include "tests/fuzz/fuzz.h"

/* The action decides what the other fields mean, and accepts any value in them. */
struct step {
    uint8_t action, who, how, flags;
    uint32_t amount;
    uint64_t value;
};

typedef void step_action(struct step step);

bool step_next(struct unread *input, struct step *step);

/* The step's value, bent towards the edges at which checks go wrong, or towards `old`. */
uint64_t step_number(struct step step, uint64_t old);

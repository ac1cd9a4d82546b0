/* Lets AddressSanitizer see an overrun from one carved array (shm/carve.h) towards the next. */
#pragma once

#include <stddef.h>

#define GAP_SIZE 4096

void gap_poison(const char *start);

/* Lifts the gaps that this thread has put in a range, before it unmaps that. */
void gaps_lift(const char *start, size_t size);

/* Puts each shared mapping of the process alone in a cell of inaccessible address space, so that an
 * access past it faults. It also refuses to back much at once, as a small tmpfs would. */
#pragma once

#include "tests/fuzz/fuzz.h"

bool cells_contain(const void *start, size_t size);

/* From the start of its mapping, if it has one. */
size_t cells_offset(const void *address);

/* The same byte in a mapping that may be written, or NULL if it is not in shared memory. */
void *cells_writable(const void *address);

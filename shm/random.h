/* Bytes that nobody can foresee, for names and salts. */
#pragma once

#include <sys/random.h>
#include <unistd.h>

#include "shm/error.h"

/* The kernel never cuts short a `size` of up to 256. */
static inline int random_fill(void *bytes, size_t size)
{
    if (TEMP_FAILURE_RETRY(getrandom(bytes, size, 0)) < 0)
        return error_from_errno("getrandom: %m");
    return 0;
}

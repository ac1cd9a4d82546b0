/* Locks that say who is alive. Each is one byte of a file, at the offset of its holder's id, and
 * lasts as long as any descriptor or mapping of that opening of the file. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "shm/error.h"

/* Returns `fd`, or closes it. An error in its place is passed on. */
static inline int lock_take(int fd, uint64_t id)
{
    /* Shared, so that a client needs no right to write, and cannot lock another out. */
    struct flock lock = { .l_type = F_RDLCK, .l_start = (off_t)id, .l_len = 1 };
    if (fd < 0 || fcntl(fd, F_OFD_SETLK, &lock) == 0)
        return fd;
    int r = error_from_errno("the daemon cannot lock a file: %m");
    close(fd);
    return r;
}

/* A `count` of 0 reaches to the last id. */
static inline bool lock_is_held_among(int fd, uint64_t first_id, off_t count)
{
    struct flock lock = { .l_type = F_WRLCK, .l_start = (off_t)first_id, .l_len = count };
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static inline bool lock_is_held(int fd, uint64_t id)
{
    return lock_is_held_among(fd, id, 1);
}
